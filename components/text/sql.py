"""The SQL export, with a heading that says what its risks are."""

from analytics.apply.sql import DIALECTS, rules_sql
from analytics.studies.views import StudyView
from components.text.numbers import RULE_NAMES
from components.text.risks import RESEARCH_TOOL, groups_text, risk_phrase
from components.text.splits import steered_note


def rules_text(cut: StudyView, table: str = "patients", dialect: str = DIALECTS[0]) -> str:
    rule = RULE_NAMES[cut.hierarchy.criterion].lower()
    heading = (
        f"{cut.study.title}: {groups_text(cut.grouping)} ({cut.standing} cut, {rule} rule), "
        f"with the predicted {risk_phrase(cut)}.",
        *filter(None, [steered_note(cut)]),
        RESEARCH_TOOL,
    )
    return rules_sql(cut, heading, table, dialect)
