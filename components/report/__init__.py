"""Reports, slides and cards: one document model, and a thin renderer for each kind of file.

Their numbers come from `analytics.disclosure`, which withholds.
"""

from dataclasses import replace

from analytics.disclosure.exact import exact_release
from analytics.disclosure.model import Release
from analytics.disclosure.rounded import rounded_release
from analytics.studies.views import StudyView
from components.report.as_html import as_html
from components.report.card import card
from components.report.manuscript import manuscript
from components.report.talk import talk


def _release(view: StudyView, disclosure: bool) -> Release:
    return rounded_release(view) if disclosure else exact_release(view)


def render_report(view: StudyView, kind: str = "html", *, disclosure: bool = False) -> bytes:
    """`kind` is "html", "docx" or "pptx". With `disclosure`, counts are redacted and rounded."""
    if kind not in ("docx", "pptx"):
        return as_html(manuscript(_release(view, disclosure))).encode()
    from components.report.browser import with_pictures

    if kind == "docx":
        from components.report.as_word import as_word

        return as_word(*with_pictures(lambda: manuscript(_release(view, disclosure))))
    from components.report.as_slides import as_slides

    return as_slides(*with_pictures(lambda: talk(_release(view, disclosure))))


def render_card(view: StudyView, kind: str = "html", *, disclosure: bool = False) -> bytes:
    """`kind` is "html" or "pdf"."""
    # The study's own classes, unless the view has some. An older study keeps its clusters.
    view = replace(view, classes=view.by_class.classes) if view.by_class else view

    def page() -> str:
        return as_html(card(view, _release(view, disclosure)), one_page=True)

    if kind == "pdf":
        from components.report.browser import printed

        return printed(page)
    return page().encode()
