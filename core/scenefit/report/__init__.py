"""What a run has to show: findings, figures, each scene and the Methods, on one page or in a notebook."""

from scenefit.report.content import figures
from scenefit.report.page import Report, results_html, write_report, write_scene_page
from scenefit.report.scene_drawing import scene_figure

__all__ = ["Report", "figures", "results_html", "scene_figure", "write_report", "write_scene_page"]
