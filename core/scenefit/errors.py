"""Errors whose message is written for the user, and is shown without a traceback."""


class ScenefitError(Exception):
    """Something the user can mend."""


class SpecError(ScenefitError, ValueError):
    """A wrong call or spec, found before any scene is measured."""


class SceneError(ScenefitError, ValueError):
    """One scene cannot be read or measured. The run records it and goes on."""
