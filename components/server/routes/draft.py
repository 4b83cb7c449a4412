"""The spec of a form in progress, as a download."""

from flask import Flask, Response

from analytics.errors import UserError
from analytics.studies.spec import spec_toml
from components.pages.new_study import find_draft
from components.server.routes.downloads import attachment


def _spec(token: str) -> Response:
    draft = find_draft(token)
    review = draft.review(draft.form)
    if review.spec is None:
        raise UserError(f"The form is not complete. {review.problem}")
    return attachment(spec_toml(review.spec).encode(), f"{draft.form.name} spec.toml")


def register(server: Flask) -> None:
    server.add_url_rule("/draft/<token>/spec.toml", "draft_spec", _spec)
