"""The statistics behind the fits and summaries, for plugins that need more than `scenefit.fit`.

Values reach an estimator as a `Sample`: a stack of weighted rows, made from raw draws or from a `Histogram`. A `Fitter`
fits and tests families on such a stack, and `maximise` is its likelihood search. `kernel` compiles a hot loop.

Over scenes, `clusters` decides which are independent of each other, and `aggregation` gives medians, shares and means
with intervals that rest on those clusters.

Nothing here reads a scene. Each name is imported on first use; `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
