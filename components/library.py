"""The studies that this server offers, by the key that stands in their URLs."""

from analytics.errors import UserError
from analytics.studies.store import Study
from components.settings import current_settings


def find_study(key: str) -> Study:
    for path in current_settings().studies:
        if path.name == key:
            return Study.open(path)
    raise UserError("This study is not here. It may have been deleted.")
