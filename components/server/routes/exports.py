"""A view as files, by the query of its page; and the spec of a form in progress."""

from flask import Flask, Response

from analytics.apply.scoring import cohort_clusters, score_table
from analytics.apply.sql import DIALECTS
from analytics.errors import UserError
from analytics.studies.spec import spec_toml
from components.pages.new_study import find_draft
from components.report import render_card, render_report
from components.server.routes.downloads import attachment, request_address, table_attachment
from components.server.settings import require_writable
from components.text.sql import rules_text
from components.widgets.upload import find_upload


def _document(name: str, kind: str) -> Response:
    address = request_address("export")
    # Any spelling but 0 asks for the safer file.
    disclosure = address.parameters.get("disclosure", "0") != "0"
    render = render_card if name == "card" else render_report
    content = render(address.cut, kind, disclosure=disclosure)
    return attachment(content, f"{'rounded ' * disclosure}{name}.{kind}", address.study)


def _rules() -> Response:
    address = request_address("export")
    text = rules_text(address.cut, dialect=address.parameters.get("dialect", DIALECTS[0]))
    return attachment(text.encode(), "rules.sql", address.study)


def _patients(kind: str) -> Response:
    require_writable()
    address = request_address("export")
    frame = cohort_clusters(address.cut)
    return table_attachment(frame, f"patients.{kind}", address.study)


def _scored(kind: str) -> Response:
    """The list that the Patient page uploaded, which is then removed."""
    address = request_address("export")
    upload = find_upload(address.parameters.get("upload", ""))
    try:
        scored = score_table(address.cut, upload.table())
    finally:
        upload.discard()
    return table_attachment(scored.frame, f"scored.{kind}", address.study)


def _spec(token: str) -> Response:
    draft = find_draft(token)
    review = draft.review(draft.form)
    if review.spec is None:
        raise UserError(f"The form is not complete. {review.problem}")
    return attachment(spec_toml(review.spec).encode(), f"{draft.form.name} spec.toml")


def register(server: Flask) -> None:
    server.add_url_rule("/draft/<token>/spec.toml", "draft_spec", _spec)
    for rule, view in (
        ("<any(report):name>.<any(html,docx,pptx):kind>", _document),
        ("<any(card):name>.<any(html,pdf):kind>", _document),
        ("rules.sql", _rules),
        ("patients.<any(csv,xlsx):kind>", _patients),
        ("scored.<any(csv,xlsx):kind>", _scored),
    ):
        server.add_url_rule(f"/export/{rule}", f"export{view.__name__}", view)
