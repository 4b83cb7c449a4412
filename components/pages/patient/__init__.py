"""Where does this patient fall, and why?

What is typed lives in the inputs alone, and travels only in the body of a callback. It must never
go into the URL, a store, `memoised` or a log.
"""

from dash import Dash

from components.pages.page import Page
from components.pages.patient import lookup, scored_list


def register(app: Dash) -> None:
    lookup.register(app)
    scored_list.register(app)


PAGE = Page("patient", "Patient", lookup.layout, order=90, needs="hierarchy", register=register)
