"""What plugins need beyond the five interfaces, which are in `scenefit` itself.

An analysis describes its columns with `Column`, receives `Measured` scenes in `combine`, and hands the report a
`Finding` or an `Explanation` with a `Chart` of `Trace` lines. It applies a detector with `select`, which gives a
`Selection`. An `Obstacle` says why a scene gives no estimate. A setting that names a file is a `SpecPath`.

Each name is imported on first use; `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
