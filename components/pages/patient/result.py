"""What is known of the patient so far: the answer, the risks, the path and the figures."""

from dataclasses import dataclass
from functools import cached_property

from dash import html
from dash.development.base_component import Component

from analytics.apply.lookup import OwnRisk, Placement
from analytics.arrays import Floats
from analytics.hierarchy.clusters import GroupSummary, Observed, describe_groups
from analytics.hierarchy.grouping import Grouping, clusters_of
from analytics.hierarchy.paths import last_step
from analytics.hierarchy.prediction import node_risks
from analytics.intake.recipe import Recipe
from analytics.studies.views import StudyView
from analytics.wording import counted, listed
from components.figures.curves import Line, Scale, curves_figure, population_line
from components.figures.dendrogram import Ruler, places
from components.figures.groups import colours_of
from components.figures.style import INK, Figure, Trace, group_colours, points
from components.pages.hierarchy.classes import footnote
from components.pages.hierarchy.detail import path_steps
from components.pages.hierarchy.screen import clusters_under, fragile
from components.pages.patient import individual
from components.text.numbers import in_sentence, percent, risk_text
from components.text.risks import NO_CLASSES, in_100, risk_phrase, within
from components.widgets import ui


@dataclass(frozen=True)
class Result:
    """`outside` names the values that lie beyond the cohort's. An older study has no `own`."""

    cut: StudyView
    recipe: Recipe
    placement: Placement
    own: OwnRisk | None
    outside: tuple[str, ...]

    @cached_property
    def risks(self) -> Floats:
        return node_risks(self.cut.grouping)

    def group(self, node: int) -> int:
        """An index into the view's groups, or -1 where a patient at the node has none."""
        own = node == self.placement.node
        return self.placement.group if own else int(self.cut.grouping.of_node[node])

    @property
    def risk(self) -> float:
        """Of a patient who is placed."""
        return self.cut.grouping.groups[self.placement.group].risk

    @property
    def branches(self) -> list[int]:
        """Where a patient who is not placed could go, the riskier first."""
        child = int(self.cut.hierarchy.tree.child[self.placement.node])
        return sorted((child, child + 1), key=lambda node: -self.risks[node])

    def shown(self, node: int) -> Grouping:
        """The node's group alone, or the node itself where it settles none."""
        cut, index = self.cut, self.group(node)
        own = (cut.grouping.groups[index],)
        return clusters_of(cut, nodes=[node]) if index < 0 else Grouping(cut, own)

    def colour(self, node: int) -> str:
        """Its group's or, where it settles none, the higher or lower branch's."""
        if (index := self.group(node)) >= 0:
            return colours_of(self.cut.grouping)[index]
        return group_colours([1, 0])[node != self.branches[0]]

    def condition(self, node: int) -> str:
        """Of a branch. Without "or missing": here a missing value goes down neither."""
        text = last_step(self.cut.hierarchy.tree, self.cut.stage.candidates, node).short
        return f"If {in_sentence(text.removesuffix(' (or missing)'))}"

    def title(self, node: int) -> str:
        grouping = self.cut.grouping
        group = grouping.groups[self.group(node)]
        return f"{grouping.noun.capitalize()} {group.tag}" + f" ({group.name})" * bool(group.name)

    def span(self, node: int) -> str:
        """The risks of the groups that lie under a node."""
        under = self.risks[clusters_under(self.cut, node)]
        return " to ".join(dict.fromkeys(map(percent, (under.min(), under.max()))))


def headline(result: Result) -> Component:
    stage, cut, placement = result.cut.stage, result.cut, result.placement
    node, phrase, noun = placement.node, risk_phrase(cut), cut.grouping.noun
    if placement.placed:
        return ui.answer(
            f"{result.title(node)}: {percent(result.risk)} {phrase}, or {in_100(result.risk)}",
            stage.why_unsplit
            or (NO_CLASSES if cut.classes == 1 else "")
            or f"That is the {noun}'s predicted risk. In the whole cohort it is "
            f"{percent(cut.risks[0])}.",
        )
    factor = stage.candidates.factors[cut.hierarchy.tree.factor[node]]
    tests = listed(result.recipe.sources[name].factor.label for name in placement.deciding)
    why = f"no training patient at this step had such a value of {factor.label}"
    return ui.answer(
        f"Not placed: {tests} would decide the next step" if tests else f"Not placed: {why}",
        f"Depending on the {noun}, the {risk_phrase(cut, goes_on=True)} could be "
        f"{result.span(node)}.",
    )


def _hundred(risk: float, colour: str) -> Component:
    marked = min(round(100 * risk), 99 if risk < 1 else 100)
    dots = [html.Span(style={"background": colour} if i < marked else None) for i in range(100)]
    return ui.div("hundred", *dots, role="img", aria_label=in_100(risk))


def _observed(who: str, seen: Observed) -> Component:
    patients = f"{counted(seen.patients, who)}, {counted(seen.events, 'event')} in all follow-up"
    return html.P([html.Strong(risk_text(seen.risk)), html.Span(f" in {patients}")])


def _summary(result: Result, node: int) -> GroupSummary:
    """Only the classes together have out-of-fold counts, and there can be thousands of clusters."""
    cut = result.cut
    if cut.classes:
        return describe_groups(cut.grouping)[result.group(node)]
    return describe_groups(result.shown(node))[0]


def _placed(result: Result) -> list[Component]:
    stage, cut, node = result.cut.stage, result.cut, result.placement.node
    group, risk = _summary(result, node), result.risk
    unseen = "held-out patient" if stage.held_out else "out-of-fold patient"
    own = individual.figure(result.own) if result.own else None
    label = f"{cut.grouping.noun.capitalize()} risk {within(cut)}"
    figure = ui.stat(label, percent(risk), in_100(risk))
    elsewhere = " Another sample would probably draw this cluster's borders elsewhere."
    return [
        ui.div("predicted", figure, _hundred(risk, result.colour(node)), own),
        html.H3(f"Observed {within(cut)} (95% CI)"),
        _observed("patient", group.observed),
        _observed(unseen, group.held_out) if group.held_out else None,
        footnote(cut, [group]),
        ui.small([ui.badge("fragile", "warn"), elsewhere]) if node in fragile(cut) else None,
    ]


def _fork(result: Result) -> list[Component]:
    def outcome(label: str, node: int, kind: str) -> Component:
        risk, span = result.risks[node], result.span(node)
        further = f"; then {span}" if " " in span and kind == "branch" else ""
        figure = ui.stat(label, percent(risk), in_100(risk) + further)
        return html.Div(figure, className=kind, style={"borderColor": result.colour(node)})

    so_far = outcome("Average so far, which is not this patient's risk", result.placement.node, "")
    branches = [outcome(result.condition(node), node, "branch") for node in result.branches]
    return [ui.div("branches", *branches), so_far]


def details(result: Result) -> list[Component]:
    risks = html.Div(_placed(result) if result.placement.placed else _fork(result))
    beyond = (
        f"Outside the cohort's range: {listed(result.outside)}. The study has nothing to go on "
        "there, and this patient's risk may be far from these."
    )
    cut, node, own = result.cut, result.placement.node, result.own and result.own.risk
    index, model = result.group(node), individual.model_of(cut)
    into = cut.grouping.groups[index] if cut.classes and index >= 0 else None
    return [
        ui.notice(beyond, "warn") if result.outside else None,
        individual.unusual(cut, model, index, own) if model and own and index >= 0 else None,
        ui.div("patient-risks", risks, path_steps(cut, node, into)),
    ]


def trail(result: Result) -> Trace:
    """The patient's way down the dendrogram, to lay over it. An open ring is an unpassed split."""
    hierarchy, placement = result.cut.hierarchy, result.placement
    nodes = hierarchy.tree.lineage(placement.node)
    return {
        "mode": "lines+markers",
        "x": points(places(hierarchy).x[nodes]),
        "y": points(Ruler.of(hierarchy).at(hierarchy.tree.height[nodes])),
        "line": {"color": INK, "width": 3.5, "shape": "hv"},
        "marker": {
            "size": [0] * (len(nodes) - 1) + [20 * bool(placement.node)],
            "symbol": "circle-open-dot" if placement.placed else "circle-open",
            "color": INK,
            "opacity": 1,
            "line": {"width": 3},
        },
        "cliponaxis": False,
        "hoverinfo": "skip",
    }


def curve(result: Result) -> Figure:
    """The group's curve, or both branches', beside the whole cohort's."""
    stage, cut, placement = result.cut.stage, result.cut, result.placement
    everyone, lines = clusters_of(cut, nodes=[0]).curves(), []
    for index, node in enumerate([placement.node] if placement.placed else result.branches):
        own = result.shown(node)
        name = result.title(node) if placement.placed else result.condition(node)
        tag = own.groups[0].tag if placement.placed else ("Higher", "Lower")[index]
        lines.append(Line(own.curves(), 0, name, result.colour(node), tag, band=True))
    reference = population_line(everyone) if len(cut.grouping.groups) > 1 else None
    return curves_figure(lines, Scale.RISK, stage.time_unit, reference, cut.horizon)
