"""Fit an array of your own, with no spec: here, horizontal differences in a photograph of gravel."""

import numpy as np
from skimage import data

import scenefit

# Integers are fitted as the intervals that they stand for. Pass the 2-D map, so that the standard errors and the
# p-value allow for the likeness of neighbouring pixels.
differences = np.diff(data.gravel().astype(int), axis=1)
for distribution in ("symmetric_weibull", "normal"):
    print(scenefit.fit(differences, distribution, reference_n=1000))
