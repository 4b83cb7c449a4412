"""What stands in a form's way: a question with its answers, or a mistake."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from analytics.errors import UserError
from analytics.intake.questions import Question
from analytics.studies.spec import BadSetting
from components.pages.new_study.fields import LABELS, button, setting, text
from components.widgets.text import notice


def _answers(question: Question) -> list[Any]:
    if not question.choices and question.key[-1:] == ("study_end",):
        return [text(question.ask, setting(question.key), "", "YYYY-MM-DD", bare=True)]
    return [
        button(
            c.label,
            setting(c.key or question.key, value=[c.value] if question.several else c.value),
        )
        for c in question.choices
    ]


def problem_notice(problem: UserError, tone: str = "warn") -> Component:
    """In the form's own words, which name no flag and no key of the spec."""
    shown: Any = str(problem)
    if isinstance(problem, Question):
        ask = html.P(html.Strong(problem.ask)) if problem.ask else None
        shown = [html.P(problem.problem), ask, html.Div(_answers(problem), className="answers")]
    elif isinstance(problem, BadSetting):
        label = next((LABELS[step] for step in problem.key[::-1] if step in LABELS), "")
        shown = f"{label}: {problem.reason}" if label else problem.reason
    return notice(shown, f"{tone} question")
