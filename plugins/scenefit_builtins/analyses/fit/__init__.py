"""The `fit` analysis: distributions fitted to a feature's values, scene by scene or over the collection."""
