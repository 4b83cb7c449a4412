"""What a column's heading says: a label that people can read, a unit, and names for its codes."""

import re
from dataclasses import dataclass
from functools import lru_cache

from analytics.intake.spelling import key_of

_UNITS = {
    r"mmol[/_ ]?mol": "mmol/mol",
    r"mmol(?:[/_ ]?l)?": "mmol/L",
    r"[uµμ]mol(?:[/_ ]?l)?": "µmol/L",
    r"nmol(?:[/_ ]?l)?": "nmol/L",
    r"pmol(?:[/_ ]?l)?": "pmol/L",
    r"mg[/_ ]?dl": "mg/dL",
    r"mg[/_ ]?l": "mg/L",
    r"ng[/_ ]?ml": "ng/mL",
    r"g[/_]?dl": "g/dL",
    r"g/l": "g/L",
    r"g/w(?:ee)?k": "g/week",
    r"[uµμ]i?u[/_ ]?ml": "µU/mL",
    r"iu[/_]?l": "IU/L",
    r"u/l": "U/L",
    r"mm[_ ]?hg": "mmHg",
    r"kg[/_ ]?m\^?[2²]": "kg/m²",
    r"ml/min(?:/1[.,]73 ?m[2²])?": "mL/min/1.73 m²",
    r"%|pct|percent": "%",
    r"cm": "cm",
    r"kg": "kg",
    r"lbs?": "lb",
    r"inch(?:es)?": "in",
    r"bpm": "bpm",
    r"y(?:ea)?rs": "years",
    r"months": "months",
    r"weeks": "weeks",
    r"days": "days",
    r"hours": "hours",
}
ANY_UNIT = "|".join([*_UNITS, r"m[mlg]|[a-zµμ]{1,5}/(?:[dmuµμ]?l|min|h|day|kg)"])
_UNIT_AT_END = rf"(?i)(?:[\s,_.]+(?:in[\s_])?|\s*[(\[])({'|'.join(_UNITS)})[)\]]?$"
_CODE_FIRST = re.compile(r"(?<![\w.])(\d+)\s*[:=]\s*([^\W\d][^,;:=()]*)")
_CODE_LAST = re.compile(r"([^\W\d][^,;:=()]*?)\s*[:=]\s*(\d+)")
_SPELT_OUT = {
    "htn": "hypertension",
    "dm": "diabetes",
    "diab": "diabetes",
    "t2dm": "type 2 diabetes",
    "afib": "atrial fibrillation",
    "hx": "history of",
    "fhx": "family history of",
    "meds": "medication",
    "mortstat": "death",
    "hba1c": "HbA1c",
    "egfr": "eGFR",
}
_CAPITALS = re.compile(
    r"bmi|[sd]?bp|[hl]dl|alt|ast|ggt|bun|crp|cvd|chd|chf|ckd|copd|mi|nafld|fpg|psa|wbc|ecog|nyha|icu"
)
_TIME_UNITS = {
    "days": r"days?|dys",
    "weeks": r"weeks?|wks?",
    "months": r"months?|mos|(?:per)?mths?",
    "years": r"years?|yrs?|pyrs?",
}


@dataclass(frozen=True)
class Heading:
    label: str
    unit: str
    levels: dict[str, str]


@lru_cache(maxsize=64)  # Each heading is put to many patterns in a row.
def words(text: str) -> str:
    """Lower-case words with single spaces between them, from any style of name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b)", " ", text)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def says(text: str, pattern: str) -> bool:
    """Whether whole words of `text` match the pattern."""
    return re.search(rf"\b(?:{pattern})\b", words(text)) is not None


def standard_unit(unit: str) -> str:
    """The usual spelling of a unit: "mg/dl" is "mg/dL"."""
    return unit and next((u for p, u in _UNITS.items() if re.fullmatch(p, unit, re.I)), unit)


def time_unit_in(text: str) -> str:
    found = [unit for unit, pattern in _TIME_UNITS.items() if says(text, pattern)]
    return found[0] if len(found) == 1 else ""


def _split_levels(text: str) -> tuple[str, dict[str, str]]:
    """ "Smoking, 1:never, 2:past" as its subject and its codes."""
    for pattern, code in ((_CODE_FIRST, 1), (_CODE_LAST, 2)):
        found = list(pattern.finditer(text))
        if len(found) > 1 and found[0].start():
            return text[: found[0].start()], {key_of(m[code]): m[3 - code].strip() for m in found}
    return text, {}


def _readable(text: str) -> str:
    if " " not in text:
        text = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_+|(?<=[a-zA-Z])\.+(?=[a-zA-Z])", " ", text)
    text = re.sub(r"^(?:baseline|bl) +(?=\S)| +(?:at )?baseline$", "", text, flags=re.IGNORECASE)
    text = re.sub(r"^history (?!of)", "history of ", text, flags=re.IGNORECASE)
    parts = [
        word.upper() if _CAPITALS.fullmatch(word) else _SPELT_OUT.get(word.lower(), word)
        for word in text.split()
    ]
    if parts and parts[-1].lower() == "ph":
        parts[-1] = "pH"
    if len(parts) == 1 and re.fullmatch("[A-Z]{6,}|SEX|RACE|SITE", parts[0]):
        parts[0] = parts[0].lower()
    if parts and parts[0].isalpha() and parts[0].islower() and len("".join(parts)) > 2:
        parts[0] = parts[0].capitalize()
    return " ".join(parts)


def read_heading(text: str) -> Heading:
    """ "Baseline Waist, cm" is the label "Waist" and the unit "cm"."""
    subject, levels = _split_levels(" ".join(text.split()))
    subject = re.sub(r"[\s,(]+(?:0/1|1/0|y/n|yes/no)\)?$", "", subject, flags=re.IGNORECASE)
    subject, unit = subject.rstrip(" ,;:("), ""
    if (found := re.search(_UNIT_AT_END, subject)) and found.start():
        subject, unit = subject[: found.start()], standard_unit(found[1])
    return Heading(_readable(subject) or text, unit, levels)
