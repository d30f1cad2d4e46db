"""Contrast statistics as regressors: one wide row a scene."""
