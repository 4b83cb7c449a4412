"""Do the subgroups predict as well as other models, and would they appear again?"""

from components.pages.evidence import external
from components.pages.evidence.layout import TABLES, layout
from components.pages.page import Page

PAGE = Page(
    "evidence",
    "Evidence",
    layout,
    order=40,
    needs="comparison",
    live=("select",),
    register=external.register,
    tables=TABLES | external.TABLES,
)
