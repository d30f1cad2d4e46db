"""Models of one array of values: `scenefit.fit` and `scenefit.rank`."""
