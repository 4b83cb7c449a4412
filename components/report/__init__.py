"""The one-file report. Its numbers come from `analytics.studies.release`, which withholds."""

from components.report.document import render_report

__all__ = ["render_report"]
