"""A group's row, for every table of clusters or classes: page, terminal, report and downloads."""

from typing import TYPE_CHECKING, Any, NamedTuple

from analytics.hierarchy.clusters import GroupSummary, Observed, group_records
from analytics.hierarchy.grouping import Grouping
from analytics.hierarchy.model import Part
from analytics.hierarchy.paths import rule_text
from analytics.studies.views import StudyView
from components.text.numbers import figure_text, height_name, percent, risk_text

if TYPE_CHECKING:
    import pandas as pd

    from analytics.disclosure.model import Seen


class Cell(NamedTuple):
    """`value` sorts the column, and `text` is shown."""

    value: Any
    text: str


def headings(grouping: Grouping) -> dict[str, str]:
    """By the keys of `cells`. A column that means nothing for these groups is left out."""
    stage = grouping.cut.stage
    unseen = "Held-out" if stage.held_out else "Out-of-fold"
    names = {
        "id": grouping.noun.capitalize(),
        "patients": "Patients",
        "events": "Events",
        "predicted": "Predicted risk",
        "observed": "Observed risk (95% CI)",
        "held_out": f"{unseen} risk (95% CI)" if grouping.unseen else "",
        "ssr": "" if grouping.classes else height_name(grouping.cut.hierarchy.criterion),
        "hazard": "Cause-specific hazard" if stage.competing else "Cumulative hazard",
        "rate": "Events per 1,000 person-years",
        "path": "Rule" if grouping.classes else "Path",
    }
    return {key: name for key, name in names.items() if name}


def seen_cells(seen: "Observed | Seen") -> dict[str, Cell]:
    """Patients, events and observed risk. A dash stands for what a report withholds."""
    counts = {"patients": seen.patients, "events": seen.events}
    risk = Cell(seen.risk.estimate, risk_text(seen.risk)) if seen.risk else Cell(None, "–")
    texts = {key: Cell(n, "–" if n is None else f"{n:,}") for key, n in counts.items()}
    return texts | {"observed": risk}


def cells(group: GroupSummary) -> dict[str, Cell]:
    seen, unseen, words = group.observed, group.held_out, rule_text(group.rule)
    figures = {"ssr": group.height, "hazard": seen.cumulative_hazard, "rate": seen.rate}
    row = {
        "id": Cell(group.id, f"{group.tag} {group.name}".strip()),
        **seen_cells(seen),
        "predicted": Cell(group.predicted_risk, percent(group.predicted_risk)),
        **{key: Cell(x, "–" if x is None else figure_text(x)) for key, x in figures.items()},
        "path": Cell(words, words),
    }
    if unseen:
        text = f"{risk_text(unseen.risk)}, n = {unseen.patients:,}"
        row["held_out"] = Cell(unseen.risk.estimate, text)
    return row


def group_frame(view: StudyView, part: Part = Part.ALL) -> "pd.DataFrame":
    """The view's classes, or else its clusters, for a spreadsheet."""
    # Imported late: it would be a third of the time that `cutline clusters` takes.
    import pandas as pd

    frame = pd.json_normalize(group_records(view.grouping, part, view.by_class), sep="_")
    if view.classes:
        frame["clusters"] = ["; ".join(map(str, nodes)) for nodes in frame["clusters"]]
    return frame.drop(columns="held_out", errors="ignore").assign(**view.span)
