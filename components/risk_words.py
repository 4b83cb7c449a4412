"""One patient's risk in words, for the Patient page, the report and the exports."""

from analytics.cohort.follow_up import describe_time
from analytics.hierarchy.model import Cut, Hierarchies
from components.words import in_sentence

RESEARCH_TOOL = "Cutline is a research tool, not a medical device."


def outcome_name(stage: Hierarchies) -> str:
    return "the event" if stage.outcome.lower() == "event" else in_sentence(stage.outcome)


def within(stage: Hierarchies, cut: Cut) -> str:
    horizon = describe_time(cut.horizon, stage.time_unit)
    return f"{'within' if stage.time_unit else 'by'} {horizon}"


def risk_phrase(stage: Hierarchies, cut: Cut) -> str:
    """Such as "risk of diabetes within 5 years"."""
    return f"risk of {outcome_name(stage)} {within(stage, cut)}"


def in_100(risk: float) -> str:
    """Never a false "0 in 100" or "100 in 100"."""
    if risk < 0.0095:
        return "fewer than 1 in 100"
    return "more than 99 in 100" if risk > 0.994 else f"{100 * risk:.0f} in 100"
