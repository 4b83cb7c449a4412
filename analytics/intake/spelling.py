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

# With TRUE and FALSE as Excel saves them in other languages.
_YES = "1 yes y true t ja oui si sí sì sim да 是 wahr vrai verdadero verdadeiro vero waar истина"
_NO = "0 no n false f nein nee nej nei non não нет 否 falsch faux falso onwaar ложь"
YES_NO = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys(_NO.split(), 0.0)
SEXES = dict.fromkeys(("m", "male", "males", "man", "men"), 1.0) | dict.fromkeys(
    ("f", "female", "females", "w", "woman", "women"), 0.0
)


def key_of(value: object) -> str:
    """What a cell, or a value in a spec, is compared by: 1, 1.0 and "01" are all "1"."""
    if isinstance(value, float | np.floating):
        return repr(float(value) + 0.0).removesuffix(".0")
    text = " ".join(unicodedata.normalize("NFKC", str(value)).lower().split())
    text = re.sub(r"(?<=[^\W\d]{2})\.$", "", text)
    whole = re.fullmatch(r"(-?)0*(\d+)(?:[.,]0{1,2})?", text)
    return whole[1] + whole[2] if whole else text
