"""A feature defined in a script runs on all cores, with no packaging.

python own_feature.py PHOTOS OUT
"""

import sys
from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np
from scipy import ndimage

import scenefit


class CentreSurround(scenefit.Feature):
    """A difference of Gaussians, like the receptive field of a retinal ganglion cell."""

    value_kind: ClassVar = "response"

    type: Literal["centre_surround"] = "centre_surround"
    sigma: float = 1.0

    def maps(self, scene: scenefit.Scene) -> Iterator[scenefit.Map]:
        centre, surround = (
            ndimage.gaussian_filter(scene.luminance, sigma, mode="constant", cval=np.nan)
            for sigma in (self.sigma, 1.6 * self.sigma)
        )
        response = centre - surround
        # A flat area must give exactly zero, not rounding noise, or a blank picture would be fitted.
        yield scenefit.Map(np.where(np.abs(response) < 1e-12 * np.abs(centre), 0, response))


photos, out = sys.argv[1:]
analysis = {"type": "fit", "feature": CentreSurround(sigma=1.5), "distributions": ["symmetric_weibull"]}
results = scenefit.run({"source": "images", "analyses": [analysis]}, [photos], out=out)
print(results.fits[["scene", "gamma", "gamma_se", "misfit"]].to_string(index=False))
