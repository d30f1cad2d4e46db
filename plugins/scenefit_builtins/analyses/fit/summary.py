"""The rows of `summary` for fits to a whole collection."""

import math
from typing import TYPE_CHECKING

from scenefit import Fit
from scenefit.tables import Labels, Table, from_rows

if TYPE_CHECKING:
    from scenefit_builtins.analyses.fit.analysis import Fitted


def collection_summary(fitted: "Fitted") -> Table:
    rows: list[Labels] = []
    for binned, distribution, fits in fitted:
        fit = Fit.of(fits)
        labels = {**binned.histogram.labels[0], "distribution": distribution.type, "estimator": distribution.estimator}
        for name, estimate in fit.params.items():
            low, high = fit.interval(name) or (math.nan, math.nan)
            found: Labels = {"estimate": estimate, "low": low, "high": high, "n": binned.scenes, "note": fit.note}
            rows.append({"statistic": name, "group": None, **labels, **found})
    return from_rows(rows)
