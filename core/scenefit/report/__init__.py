"""What a run has to show: findings, figures, the table of scenes and Methods, on one page or in a notebook."""

from scenefit.report.content import figures
from scenefit.report.page import Report, results_html, write_report

__all__ = ["Report", "figures", "results_html", "write_report"]
