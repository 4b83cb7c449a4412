"""The SQL export, with a heading that says what its risks are."""

from analytics.apply.sql import rules_sql
from analytics.hierarchy.model import Cut, Hierarchies
from analytics.studies.store import Study
from analytics.wording import counted
from components.text.numbers import RULE_NAMES
from components.text.risks import RESEARCH_TOOL, risk_phrase


def rules_text(study: Study, stage: Hierarchies, cut: Cut, table: str = "patients") -> str:
    rule = RULE_NAMES[cut.hierarchy.criterion].lower()
    heading = (
        f"{study.title}: {counted(len(cut.nodes), 'cluster')} ({cut.standing} cut, {rule} rule), "
        f"with the predicted {risk_phrase(stage, cut)}.",
        RESEARCH_TOOL,
    )
    return rules_sql(study, stage, cut, heading, table)
