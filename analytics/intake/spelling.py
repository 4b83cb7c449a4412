"""The ways in which files spell missing, yes and no, and the sexes."""

import re
import unicodedata

import numpy as np

MISSING = frozenset(
    {"", ".", "..", "-", "--", "---", "–", "—", "?", "na", "n/a", "n.a.", "n.a", "nan", "null"}
    | {"(null)", "<na>", "nat", "missing", "(blank)", "\\n", "#n/a", "#na", "#null!", "#value!"}
    | {"#div/0!", "#num!", "#ref!", "#name?", "#nv", "#n/d", "#n/b", "#н/д", "#wert!"}
    | {"#valeur!", "#¡valor!", "#valor!", "#valore!", "#waarde!", "#¡div/0!"}
)
NO_NUMBER = frozenset({"none", "-", "inf", "-inf"})
"""Missing among numbers, though they can be levels of a category."""

_NOT_RECORDED = (
    r"not (?:available|reported|recorded|stated|documented|collected|provided"
    r"|entered|answered|assessed|evaluated|measured|obtained)|no (?:data|answer|information|value)"
    r"|(?:data |value )?(?:missing|unavailable)(?: data| value)?|blank(?:\(s\)|s)?|null|n/?a"
    r"|keine angabe|k\. ?a|fehlend|fehlt|manquant|non renseigné|sin datos?|mancante|нет данных|缺失"
)
_UNKNOWN = (
    r"unk(?:nown)?|not (?:known|specified)|(?:don['’]?t|do not) know|refused|declined"
    r"|prefer not to \w+"
    r"|unbekannt|inconnue?|desconocid[oa]|desconhecid[oa]|sconosciut[oa]|onbekend|неизвестно|不详|不明"
)
_NO_VALUE = (
    r"none|not \w+(?: \w+)?|n[./]?[dkr]|un(?:determined|specified|recorded|measured|tested)"
    r"|pending|discrepancy"
)


def _dressed(*words: str) -> str:
    """Exports wrap such words in brackets, join them by underscores, or guard them by a quote."""
    spelt = "|".join(words).replace(" ?", "\0").replace(" ", "[ _-]").replace("\0", " ?")
    return rf"[-'\[(<*_ ]*(?:{spelt})[-\])>*_. ]*"


MISSING_WORDS = rf"{_dressed(_NOT_RECORDED)}|'?[-–—?._]+"
"""Missing in every column, as `MISSING` is. These patterns are for lower-case text."""
UNKNOWN = _dressed(_UNKNOWN)
"""Missing among numbers, answers and ordered levels. In another category it is a level."""
NO_NUMBER_WORDS = _dressed(_UNKNOWN, _NO_VALUE)
"""Missing among numbers, as `NO_NUMBER` is."""

# With TRUE and FALSE as Excel saves them in other languages.
_YES = "1 yes y true t ja oui si sí sì sim да 是 wahr vrai verdadero verdadeiro vero waar истина"
_NO = "0 no n false f nein nee nej nei non não нет 否 falsch faux falso onwaar ложь"
YES_NO = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys(_NO.split(), 0.0)
SEXES = dict.fromkeys(("m", "male", "males", "man", "men"), 1.0) | dict.fromkeys(
    ("f", "female", "females", "w", "woman", "women"), 0.0
)


def is_missing(text: str, also: str = NO_NUMBER_WORDS) -> bool:
    """Whether the text says that there is no value, in words for any column or those of `also`."""
    return text.lower() in MISSING or bool(re.fullmatch(f"{MISSING_WORDS}|{also}", text.lower()))


def key_of(value: object) -> str:
    """What a cell, or a value in a spec, is compared by: 1, 1.0 and "01" are all "1"."""
    if isinstance(value, float | np.floating):
        return repr(float(value) + 0.0).removesuffix(".0")
    text = " ".join(unicodedata.normalize("NFKC", str(value)).lower().split())
    text = re.sub(r"(?<=[^\W\d]{2})\.$", "", text)
    whole = re.fullmatch(r"(-?)0*(\d+)(?:[.,]0{1,2})?", text)
    return whole[1] + whole[2] if whole else text
