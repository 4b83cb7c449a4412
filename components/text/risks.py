"""A risk in words, and what it assumes, for the pages, the report and the exports."""

from typing import Protocol

from analytics.cohort.follow_up import describe_span, describe_time
from analytics.cohort.model import AGE, EVENT
from analytics.comparison.verdict import FEWEST_EVENTS, is_useful
from analytics.hierarchy.grouping import Grouping, groups_of
from analytics.hierarchy.model import Cut, Hierarchies
from analytics.studies.spec import Spec
from analytics.survival.concordance import Estimate
from analytics.survival.curves import FEW_AT_RISK
from components.text.numbers import in_sentence

RESEARCH_TOOL = "Cutline is a research tool, not a medical device."
NO_CLASSES = "No risk classes were found, so all patients are in one."


def outcome_name(stage: Hierarchies) -> str:
    return "the event" if stage.outcome.lower() == "event" else in_sentence(stage.outcome)


def briefly(word: str, horizon: float, unit: str, origin: float | None) -> str:
    """For a label: "at 5 years" with that `word`, or with delayed entry "from age 60 to 80"."""
    last = describe_time(horizon, unit)
    if origin is None:
        return f"{'by' if word == 'within' and unit in ('', AGE) else word} {last}"
    return f"from {describe_time(origin, unit)} to {last.removeprefix(f'{AGE} ')}"


def within(cut: Cut) -> str:
    """ "within 5 years", or with delayed entry "by age 80, for someone event-free at 60"."""
    if cut.origin is None:
        return briefly("within", cut.horizon, cut.stage.time_unit, None)
    return f"by {describe_span(cut.horizon, cut.stage.time_unit, cut.origin)}"


def risk_phrase(cut: Cut, goes_on: bool = False) -> str:
    """Such as "risk of diabetes within 5 years". A sentence that `goes_on` may need a comma."""
    updated = f" (updated to {cut.update.cohort})" if cut.update else ""
    comma = "," * (goes_on and cut.origin is not None)
    return f"risk of {outcome_name(cut.stage)} {within(cut)}{updated}{comma}"


def update_note(cut: Cut) -> str:
    """What a reader of updated risks must know, or "" for the study's own."""
    if not cut.update:
        return ""
    return (
        f"Predicted risks are updated to {cut.update.cohort} ({cut.update.patients.sum():,} "
        "patients): the same groups and relative hazards, on that cohort's baseline. The study's "
        "own observed risks, curves and evidence do not judge them, and there are no individual "
        "risks."
    )


def groups_text(grouping: Grouping) -> str:
    """Such as "4 classes" or "1 cluster"."""
    count = len(grouping.groups)
    return f"{count:,} {grouping.noun if count == 1 else grouping.plural}"


def in_100(risk: float) -> str:
    """Never a false "0 in 100" or "100 in 100"."""
    if risk < 0.0095:
        return "fewer than 1 in 100"
    return "more than 99 in 100" if risk > 0.994 else f"{100 * risk:.0f} in 100"


class _Outcome(Protocol):
    @property
    def competing(self) -> bool: ...
    @property
    def is_death(self) -> bool: ...


def deaths_note(outcome: _Outcome) -> str:
    if outcome.competing:
        return "Risks allow for competing events (Aalen-Johansen); hazards are cause-specific."
    return "" if outcome.is_death else "Risks assume that nobody died of other causes."


def sample_note(spec: Spec) -> str:
    note = "Survey weights are not used: risks are unweighted, for this sample, not the population."
    return note if spec.survey else ""


def few_note(origin: float | None) -> str:
    when = "at the horizon" if origin is None else "at some time from the origin to the horizon"
    return f"* Fewer than {FEW_AT_RISK} patients at risk {when}."


def risk_footnote(stage: Hierarchies, spec: Spec, starred: bool = True) -> str:
    """What a reader must know about any table of risks."""
    return f"{few_note(stage.origin) * starred} {deaths_note(stage)} {sample_note(spec)}".strip()


def ranks_usefully(cut: Cut, concordance: Estimate | None) -> bool:
    """By the rule of the Evidence page."""
    judged = cut.hierarchy.judged
    events = judged.count[judged.status == EVENT].sum()
    return bool(events >= FEWEST_EVENTS and concordance and is_useful(concordance))


def ranking_doubt(cut: Cut) -> str:
    """A warning, unless the Evidence page would call the view's groups useful."""
    grouping = groups_of(cut)
    these = f"these {grouping.plural}"
    if len(grouping.groups) == 1:
        return ""
    if grouping.judged_on == "apparent":
        edited = "Cross-validation cannot follow an edit by hand"
        why = edited if cut.stage.folds else "No patients were held out"
        return f"{why}, so nothing has checked {these} or their risks."
    if ranks_usefully(cut, grouping.concordance):
        return ""
    judge = "Held-out patients do" if cut.stage.held_out else "Cross-validation does"
    return (
        f"{judge} not show that {these} rank risk usefully. The differences between their risks "
        "may be chance."
    )
