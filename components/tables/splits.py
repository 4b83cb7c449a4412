"""The ways to split a node, as rows."""

from typing import Any

from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.choices import SplitChoice, SplitSide
from analytics.hierarchy.settings import Criterion
from analytics.wording import counted
from components.text.numbers import figure_text, height_name


def gain_name(criterion: Criterion) -> str:
    if criterion is Criterion.LOGRANK:
        return "log-rank chi-squared"
    return f"fall in {height_name(criterion).replace('Deviance', 'deviance')}"


def side_text(side: SplitSide) -> str:
    return f"{counted(side.patients, 'patient')}, {counted(side.events, 'event')}"


def choice_row(choice: SplitChoice) -> dict[str, str]:
    return {
        "Split": choice.right.text + " (current)" * choice.is_current,
        "Gain": figure_text(choice.gain),
        "Who meet it (training)": side_text(choice.right),
        "The others": side_text(choice.left),
    }


def choice_record(choice: SplitChoice, candidates: Candidates) -> dict[str, Any]:
    """At full precision. Counts are of training patients."""
    return {
        "by": candidates.factors[choice.factor].name,
        "split": choice.right.text,
        "gain": choice.gain,
        "current": choice.is_current,
        "patients": choice.right.patients,
        "events": choice.right.events,
        "other_patients": choice.left.patients,
        "other_events": choice.left.events,
    }
