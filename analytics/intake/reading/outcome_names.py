"""What an outcome is called, and whether it takes in death from any cause."""

import re

from analytics.intake.reading.cells import Cells, heading_of
from analytics.intake.reading.events import is_inverted, meanings
from analytics.intake.reading.names import read_heading, says, words
from analytics.intake.reading.table import Table
from analytics.intake.settings import OutcomeSettings
from analytics.intake.spelling import YES_NO, key_of

_DEATH = (
    r"(?:(?:all cause|any|overall|total|vital|is|date|of|os) )*"
    r"(?:deaths?|died|dead|deceased|mortality|mortstat|vital|os)"
    r"(?: (?:status|event|flag|date|any|from any cause))*"
)
_SURVIVAL_ENDPOINT = r"(?:free|overall) survival|(?:os|i?[pdre]fs)(?:time|stat\w*)?"


def either(names: list[str]) -> str:
    """ "Recurrence or death"."""
    lowered = [name if name[1:2].isupper() else name[0].lower() + name[1:] for name in names]
    *most, last = dict.fromkeys(lowered)
    text = f"{', '.join(most)} or {last}" if most else last
    return text[0].upper() + text[1:]


def outcome_name(table: Table, given: OutcomeSettings) -> str:
    if given.codes:
        return "Cardiovascular disease" if given.codes.preset else "Diagnosis"
    cells = Cells(table, given.event or given.event_date or "")
    named = [meanings(cells).get(key, key) for key in map(key_of, given.event_value)]
    if named and all(re.search(r"[^\W\d]{3}", key) and key not in YES_NO for key in named):
        return either([name.lower() for name in named])
    label = re.sub(r"(?i)^date of | date$|: .*", "", heading_of(cells).label)
    if says(label, "^failure$"):
        label = read_heading(cells.name).label
    if is_death(label) and not says(label, "status|vital"):
        return "Death"
    vague = is_inverted(cells) or re.fullmatch(r"\w?stat(?:us)?|outcome|\w", words(label))
    return "Event" if vague else label[0].upper() + label[1:]


def is_death(name: str) -> bool:
    return re.fullmatch(_DEATH, words(name)) is not None


def includes_death(name: str, headings: list[str]) -> bool:
    """True of "recurrence or death" and of "PFS", and not of "cardiovascular death".

    `headings` are what else describes the outcome, such as the names of its columns.
    """
    parts = re.split(r"\bor\b|\band\b", words(re.sub("[,/+&]", " or ", name)))
    if any(map(is_death, parts)):
        return True
    # Another event can be counted on the time of overall survival, as a cause of death is.
    described = [name, *headings] if name == "Event" else [name]
    return any(says(text, _SURVIVAL_ENDPOINT) for text in described)
