"""Imported ahead of need by the command line."""

import scenefit.report.figure_files  # noqa: F401
