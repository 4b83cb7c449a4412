"""What is known of the patient so far: the answer, the risks, the path and the figures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from dash import html
from dash.development.base_component import Component

from analytics.apply.lookup import OwnRisk, Placement
from analytics.arrays import Floats
from analytics.hierarchy.clusters import GroupSummary, Observed, describe_groups
from analytics.hierarchy.grouping import Grouping, clusters_of
from analytics.hierarchy.paths import EVERYONE, last_step
from analytics.hierarchy.prediction import node_risks
from analytics.intake.recipe import Recipe
from analytics.studies.comparison import RESULTS, fragile_clusters
from analytics.wording import counted, listed
from components.figures.curves import Line, Scale, curves_figure, population_line
from components.figures.dendrogram import Ruler, places
from components.figures.groups import colours_of
from components.figures.style import INK, Figure, Trace, group_colours, points
from components.pages.patient import individual
from components.server.address import Address
from components.server.cache import memoised
from components.text.numbers import percent, risk_text
from components.text.risks import NO_CLASSES, in_100, risk_footnote, risk_phrase, within
from components.widgets.path import path_steps
from components.widgets.text import answer, badge, notice, small, stat


@dataclass(frozen=True)
class Result:
    """`outside` names the values that lie beyond the cohort's. An older study has no `own`."""

    address: Address
    recipe: Recipe
    placement: Placement
    own: OwnRisk | None
    outside: tuple[str, ...]

    @cached_property
    def risks(self) -> Floats:
        return node_risks(self.address.cut.grouping)

    def group(self, node: int) -> int:
        """An index into the view's groups, or -1 where the node does not settle one."""
        return int(self.address.cut.grouping.of_node[node])

    @property
    def branches(self) -> list[int]:
        """Where a patient who is not placed could go, the riskier first."""
        child = int(self.address.cut.hierarchy.tree.child[self.placement.node])
        return sorted((child, child + 1), key=lambda node: -self.risks[node])

    def shown(self, node: int) -> Grouping:
        """The node's group alone, or the node itself where it settles none."""
        cut, index = self.address.cut, self.group(node)
        own = (cut.grouping.groups[index],)
        return clusters_of(cut, nodes=[node]) if index < 0 else Grouping(cut, own)

    def colour(self, node: int) -> str:
        """Its group's or, where it settles none, the higher or lower branch's."""
        if (index := self.group(node)) >= 0:
            return colours_of(self.address.cut.grouping)[index]
        return group_colours([1, 0])[node != self.branches[0]]

    def step(self, node: int) -> str:
        """Without "or missing": here a missing value goes down no branch."""
        tree, candidates = self.address.cut.hierarchy.tree, self.address.cut.stage.candidates
        text = last_step(tree, candidates, node).short if node else EVERYONE
        return text.removesuffix(" (or missing)")

    def title(self, node: int) -> str:
        grouping = self.address.cut.grouping
        group = grouping.groups[self.group(node)]
        return f"{grouping.noun.capitalize()} {group.tag}" + f" ({group.name})" * bool(group.name)

    def span(self, node: int) -> str:
        """The risks of the groups that lie under a node."""
        cut = self.address.cut
        under = self.risks[cut.nodes[cut.hierarchy.tree.owner(np.array([node]))[cut.nodes] == 0]]
        return " to ".join(dict.fromkeys(map(percent, (under.min(), under.max()))))


def headline(result: Result) -> Component:
    stage, cut, placement = result.address.cut.stage, result.address.cut, result.placement
    node, phrase, noun = placement.node, risk_phrase(cut), cut.grouping.noun
    if placement.placed:
        risk = result.risks[node]
        return answer(
            f"{result.title(node)}: {percent(risk)} {phrase}, or {in_100(risk)}",
            stage.why_unsplit
            or (NO_CLASSES if cut.classes == 1 else "")
            or f"That is the {noun}'s predicted risk. In the whole cohort it is "
            f"{percent(cut.risks[0])}.",
        )
    factor = stage.candidates.factors[cut.hierarchy.tree.factor[node]]
    tests = listed(result.recipe.sources[name].factor.label for name in placement.deciding)
    why = f"no training patient at this step had such a value of {factor.label}"
    return answer(
        f"Not placed: {tests} would decide the next step" if tests else f"Not placed: {why}",
        f"Depending on the {noun}, the {risk_phrase(cut, goes_on=True)} could be "
        f"{result.span(node)}.",
    )


def _hundred(risk: float, colour: str) -> Component:
    marked = min(round(100 * risk), 99 if risk < 1 else 100)
    dots = [html.Span(style={"background": colour} if i < marked else None) for i in range(100)]
    return html.Div(dots, className="hundred", role="img", **{"aria-label": in_100(risk)})


def _observed(who: str, seen: Observed) -> Component:
    patients = f"{counted(seen.patients, who)}, {counted(seen.events, 'event')} in all follow-up"
    return html.P([html.Strong(risk_text(seen.risk)), html.Span(f" in {patients}")])


def _fragility(result: Result) -> Component | None:
    study, cut = result.address.study, result.address.cut
    fragile = memoised(study, RESULTS, ("fragile", cut.key), lambda: fragile_clusters(cut))
    if result.placement.node not in fragile:
        return None
    why = " Another sample would probably draw this cluster's borders elsewhere."
    return small([badge("fragile", "warn"), why])


def _summary(result: Result, node: int) -> GroupSummary:
    """Only the classes together have out-of-fold counts, and there can be thousands of clusters."""
    cut = result.address.cut
    if cut.classes:
        return describe_groups(cut.grouping)[result.group(node)]
    return describe_groups(result.shown(node))[0]


def _placed(result: Result) -> list[Component]:
    stage, cut, node = result.address.cut.stage, result.address.cut, result.placement.node
    group, risk = _summary(result, node), result.risks[node]
    unseen = "held-out patient" if stage.held_out else "out-of-fold patient"
    own = individual.figure(result.own) if result.own else None
    figure = stat(
        f"{cut.grouping.noun.capitalize()} risk {within(cut)}", percent(risk), in_100(risk)
    )
    return [
        html.Div([figure, _hundred(risk, result.colour(node)), own], className="predicted"),
        html.H3(f"Observed {within(cut)} (95% CI)"),
        _observed("patient", group.observed),
        _observed(unseen, group.held_out) if group.held_out else None,
        small(risk_footnote(stage, result.address.study.spec)),
        None if cut.classes else _fragility(result),
    ]


def _fork(result: Result) -> list[Component]:
    def outcome(label: str, node: int, kind: str) -> Component:
        risk, span = result.risks[node], result.span(node)
        further = f"; then {span}" if " " in span and kind == "branch" else ""
        figure = stat(label, percent(risk), in_100(risk) + further)
        return html.Div(figure, className=kind, style={"borderColor": result.colour(node)})

    so_far = outcome("Average so far, which is not this patient's risk", result.placement.node, "")
    branches = [outcome(f"If {result.step(node)}", node, "branch") for node in result.branches]
    return [html.Div(branches, className="branches"), so_far]


def details(result: Result) -> list[Component]:
    risks = html.Div(_placed(result) if result.placement.placed else _fork(result))
    beyond = (
        f"Outside the cohort's range: {listed(result.outside)}. The study has nothing to go on "
        "there, and this patient's risk may be far from these."
    )
    cut, node = result.address.cut, result.placement.node
    index, model, risk = (
        result.group(node),
        individual.model_of(cut),
        result.own and result.own.risk,
    )
    into = cut.grouping.groups[index] if cut.classes and index >= 0 else None
    steps = path_steps(cut, node, cut.risks, into)
    return [
        notice(beyond, "warn") if result.outside else None,
        individual.unusual(cut, model, index, risk) if model and risk and index >= 0 else None,
        html.Div([risks, steps], className="patient-risks"),
    ]


def trail(result: Result) -> Trace:
    """The patient's way down the dendrogram, to lay over it. An open ring is an unpassed split."""
    hierarchy, placement = result.address.cut.hierarchy, result.placement
    nodes = hierarchy.tree.lineage(placement.node)
    return {
        "mode": "lines+markers",
        "x": points(places(hierarchy).x[nodes]),
        "y": points(Ruler.of(hierarchy).at(hierarchy.tree.height[nodes])),
        "line": {"color": INK, "width": 3.5, "shape": "hv"},
        "marker": {
            "size": [0] * (len(nodes) - 1) + [20],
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
    stage, cut, placement = result.address.cut.stage, result.address.cut, result.placement
    everyone, lines = clusters_of(cut, nodes=[0]).curves(), []
    for index, node in enumerate([placement.node] if placement.placed else result.branches):
        own = result.shown(node)
        name = result.title(node) if placement.placed else f"If {result.step(node)}"
        tag = own.groups[0].tag if placement.placed else ("Higher", "Lower")[index]
        lines.append(Line(own.curves(), 0, name, result.colour(node), tag, band=True))
    reference = population_line(everyone) if len(cut.grouping.groups) > 1 else None
    return curves_figure(lines, Scale.RISK, stage.time_unit, reference, cut.horizon)
