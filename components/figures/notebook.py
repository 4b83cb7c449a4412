"""A study's figures for a notebook. `**view` are the VIEW options, as `study.clusters` has them."""

from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go

from analytics.errors import unknown_name
from analytics.studies.views import StudyView
from components.figures.curves import Scale
from components.figures.dendrogram import dendrogram_figure
from components.figures.groups import groups_figure
from components.figures.style import CONFIG, Figure, plain

if TYPE_CHECKING:
    from analytics.api import FittedStudy


class InlineFigure(go.Figure):
    """Shown without Plotly's button that sends a chart to its cloud, or its copy from the web."""

    _ipython_display_ = _repr_html_ = None

    def _repr_mimebundle_(self, *arguments: Any, **options: Any) -> Any:
        return super()._repr_mimebundle_(*arguments, **{"config": dict(CONFIG)} | options)

    def show(self, *arguments: Any, **options: Any) -> None:
        super().show(*arguments, **{"config": dict(CONFIG)} | options)


def _titled(drawn: Figure, cut: StudyView, height: int) -> InlineFigure:
    """The title says if the data are simulated."""
    figure = InlineFigure(drawn).update_layout(template="none", width=720, height=height + 30)
    title = {"text": plain(cut.study.title), "x": 0, "y": 1, "yanchor": "top", "pad": {"t": 8}}
    return figure.update_layout(title=title, margin_t=(figure.layout.margin.t or 0) + 30)


def plot_dendrogram(study: "FittedStudy", **view: Any) -> InlineFigure:
    """The hierarchy, with the view's clusters in their groups' colours."""
    cut = study.view(**view)
    return _titled(dendrogram_figure(cut.grouping), cut, 420)


def plot_curves(study: "FittedStudy", scale: str = "risk", **view: Any) -> InlineFigure:
    """Each group's observed "risk", "survival", "hazard" or "loglogs" over time."""
    if scale not in list(Scale):
        raise unknown_name("scale", scale, Scale)
    cut = study.view(**view)
    return _titled(groups_figure(cut.grouping, Scale(scale)), cut, 520)
