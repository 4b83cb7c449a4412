"""The SQL export, with a heading that says what its risks are."""

from analytics.cohort.questions import counted
from analytics.hierarchy.model import Cut, Hierarchies
from analytics.studies.rules_sql import rules_sql
from analytics.studies.store import Study
from components.risk_words import RESEARCH_TOOL, risk_phrase
from components.words import RULE_NAMES


def rules_text(study: Study, stage: Hierarchies, cut: Cut, table: str = "patients") -> str:
    rule = RULE_NAMES[cut.hierarchy.criterion].lower()
    heading = (
        f"{study.title}: {counted(len(cut.nodes), 'cluster')} ({cut.standing} cut, {rule} rule), "
        f"with the predicted {risk_phrase(stage, cut)}.",
        RESEARCH_TOOL,
    )
    return rules_sql(study, stage, cut, heading, table)
