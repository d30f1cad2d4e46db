"""Each statistic's name, definition, unit and source."""

from scenefit.interfaces.presenting import Column
from scenefit_builtins.analyses.as_shown import NOTE
from scenefit_builtins.analyses.lgn.report import STATISTICS

SPECTRUM = "van der Schaaf and van Hateren 1996"
CIELAB = "CIE 2004"
WEIBULL = "Geusebroek and Smeulders 2005"

COLUMNS = {
    "luminance_mean": Column(
        "mean luminance",
        "The mean of Rec. 601 luma or, if the pictures are linearized, of luminance.",
        "full scale",
        source="ITU-R BT.601",
    ),
    "luminance_sd": Column("luminance sd", "Its standard deviation.", "full scale", source="Willenbockel et al. 2010"),
    "luminance_skewness": Column(
        "luminance skewness",
        "Its third moment about the mean, over the cube of the sd.",
        source="Motoyoshi et al. 2007",
    ),
    "rms_contrast": Column("RMS contrast", "The sd of luminance over its mean.", source="Bex and Makous 2002"),
    "entropy": Column("entropy", "Of the histogram of 256 grey levels.", "bits", source="Shannon 1948"),
    "spectral_slope": Column(
        "spectral slope",
        "Of log amplitude on log frequency, in thirds of an octave from 6 cycles across the shorter side to 0.25 "
        "cycles a pixel. It is −α for 1/f^α noise.",
        source=SPECTRUM,
    ),
    "high_frequency_share": Column(
        "high-frequency share", "The share of the power in that band at 1/16 cycle a pixel or more.", source=SPECTRUM
    ),
    "horizontal_share": Column(
        "horizontal share",
        "The share of the power in that band in stripes within 22.5° of horizontal. It is 0.25 if all orientations are "
        "alike.",
        source=SPECTRUM,
    ),
    "vertical_share": Column("vertical share", "The same for stripes within 22.5° of vertical.", source=SPECTRUM),
    "edge_density": Column(
        "edge density",
        "The share of the pixels on Canny edges, at σ = 1.5 pixels with thresholds 0.1 and 0.2.",
        source="Canny 1986",
    ),
    "lab_l": Column("mean lightness L*", "In CIELAB, from sRGB: 0 is black and 100 white.", source=CIELAB),
    "lab_a": Column("mean a*", "In CIELAB: negative is green and positive red.", source=CIELAB),
    "lab_b": Column("mean b*", "In CIELAB: negative is blue and positive yellow.", source=CIELAB),
    "colourfulness": Column(
        "colourfulness",
        "The spread of the opponent colours, plus 0.3 times their mean's distance from grey, on a scale of 255.",
        source="Hasler and Süsstrunk 2003",
    ),
    "weibull_scale": Column(
        "Weibull scale",
        "Of a Weibull distribution fitted to the Gaussian gradient magnitude at σ = 1.5 pixels: the field's β. A frame "
        "or a plain ground is left out.",
        "full scale/pixel",
        "positive",
        source=WEIBULL,
    ),
    "weibull_shape": Column("Weibull shape", "Of the same fit: the field's γ.", kind="positive", source=WEIBULL),
    "contrast_energy": STATISTICS["ce"],
    "spatial_coherence": STATISTICS["sc"],
    "note": NOTE,
}

REFERENCES = (
    "Bex, P. J. and Makous, W. (2002). Spatial frequency, phase, and the contrast of natural images. Journal of the "
    "Optical Society of America A, 19, 1096–1106.",
    "CIE (2004). Colorimetry, 3rd edition. Publication CIE 15:2004.",
    "Geusebroek, J.-M. and Smeulders, A. W. M. (2005). A six-stimulus theory for stochastic texture. International "
    "Journal of Computer Vision, 62, 7–16.",
    "Hasler, D. and Süsstrunk, S. E. (2003). Measuring colourfulness in natural images. Proceedings of SPIE, 5007, "
    "87–95.",
    "Motoyoshi, I., Nishida, S., Sharan, L. and Adelson, E. H. (2007). Image statistics and the perception of surface "
    "qualities. Nature, 447, 206–209.",
    "Shannon, C. E. (1948). A mathematical theory of communication. Bell System Technical Journal, 27, 379–423.",
    "van der Schaaf, A. and van Hateren, J. H. (1996). Modelling the power spectra of natural images: statistics and "
    "information. Vision Research, 36, 2759–2770.",
    "Willenbockel, V., Sadr, J., Fiset, D., Horne, G. O., Gosselin, F. and Tanaka, J. W. (2010). Controlling low-level "
    "image properties: the SHINE toolbox. Behavior Research Methods, 42, 671–684.",
)
