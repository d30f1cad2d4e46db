"""The columns that the standard result tables have, whichever analyses fill them."""

_ORIGIN = {
    "scene": "The scene's name. Empty in rows about the whole collection.",
    "analysis": "The name of the analysis that gave the row.",
}

STANDARD = {
    "scenes": {
        "scene": "The scene's name: for a file, its path below the inputs' common parent.",
        "group": "Its folder, or its group in a manifest.",
        "status": "`ok` or `failed`.",
        "message": "Why it failed.",
        "width": "In pixels, as measured.",
        "height": "In pixels, as measured.",
        "degrees_per_pixel": "The visual angle of a pixel, where it is known.",
        "saturated_fraction": "The share of valid pixels with a channel at full scale. Empty for float images.",
        "format": "The format of its file, such as JPEG. Empty for a scene from Python.",
        "suspected_white_level": "The value that seems to stand for white, where the file's type says otherwise, "
        "such as 4095 for 12-bit data in a 16-bit file. Empty if there is no doubt.",
    },
    "fits": {
        **_ORIGIN,
        "distribution": "The distribution's type.",
        "estimator": "`ml` or `moments`.",
        "status": "`ok`, or why there are no estimates.",
        "n": "The number of values fitted.",
        "flat_fraction": "The share of the values that are exactly zero.",
        "a2": "The Anderson-Darling statistic.",
        "misfit": "The Anderson-Darling statistic per value.",
        "p_value": "Of the hypothesis that the model holds exactly. Empty where none can be trusted.",
        "accepted": "Whether the model fits well enough: at the reference sample size, or else if p ≥ alpha.",
    },
    "curves": {
        **_ORIGIN,
        "bin": "The bin's number along the curve.",
        "n": "The number of pixels in the bin.",
        "x": "The mean of the binned quantity.",
        "y": "The mean of the other quantity.",
        "y_low": "The lower end of the interval for `y`.",
        "y_high": "The upper end of the interval for `y`.",
    },
    "summary": {
        **_ORIGIN,
        "group": "The group of scenes. Empty for all of them.",
        "statistic": "What is estimated.",
        "estimate": "Its value.",
        "low": "The lower end of its interval.",
        "high": "The upper end of its interval.",
        "n": "The number of scenes that it is from.",
        "units": "The number of independent units among them, which the interval goes by.",
        "count": "For a share, the number of scenes that have the value.",
        "note": "What to bear in mind, such as why there is no interval.",
        "scenes_column": "The column of `scenes` that it summarises, if any.",
        "category": "For a share, the value whose share it is.",
    },
    "columns": {
        **_ORIGIN,
        "column": "One of the analysis's columns of `scenes`, by the name that it gave it.",
        "label": "The quantity in words.",
        "meaning": "Its definition.",
        "unit": "Empty for a pure number.",
        "kind": "`number`, `positive`, `flag`, `category` or `detail`. It decides how the column is summarised.",
        "main": "Whether the report leads with it, and `compare` and `match` use it by default.",
        "levels": "For a category, its values in order, as a JSON list.",
        "source": "Where the definition comes from.",
    },
}
