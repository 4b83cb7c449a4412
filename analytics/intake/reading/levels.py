"""Yes/no columns and categories: their codes, and the names that people read."""

from collections.abc import Iterable
from dataclasses import replace

from analytics.cohort.model import Kind, RiskFactor
from analytics.cohort.roles import ROLES
from analytics.intake.questions import Choice, Question
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.names import Heading, says
from analytics.intake.reading.order import evident_order
from analytics.intake.settings import ColumnSettings, Value
from analytics.intake.source import Source
from analytics.intake.spelling import MISSING, SEXES, UNKNOWN, YES_NO, is_missing, key_of

CURRENT_SMOKER = r"current|currently|daily|active|now|every day|some days"


def level_names(cells: Cells, heading: Heading) -> dict[str, str]:
    """Names from the file's value labels or its heading, if they cover every value."""
    for names in (cells.value_labels, heading.levels):
        if (
            names
            and len(cells.counts) <= 2 * len(names) + 5
            and cells.levels.keys() <= names.keys()
        ):
            return names
    return {}


def _split(
    cells: Cells, setting: str, ones: tuple[Value, ...], names: dict[str, str]
) -> dict[str, float]:
    """1 for the given values, and 0 for the column's others."""
    chosen = {key for key, one in zip(cells.keys, cells.among(ones), strict=True) if one}
    chosen |= {key for key in names if key_of(names[key]) in map(key_of, ones)}
    if not chosen:
        raise _which(cells, setting, f'None of them is "{ones[0]}".')
    return {key: float(key in chosen) for key in names}


def _by_words(names: dict[str, str], meanings: dict[str, float]) -> dict[str, float] | None:
    if not all(key_of(name) in meanings for name in names.values()):
        return None
    return {key: meanings[key_of(name)] for key, name in names.items()}


def _sexes(cells: Cells, names: dict[str, str], label: str) -> dict[str, float] | None:
    """1 for men, where words or a name such as "male" make the coding evident."""
    if by_words := _by_words(names, SEXES):
        return by_words
    men, women = says(label, "male|men|(?:sex|gender) ?m"), says(label, "female|women")
    answers = _by_words(names, YES_NO)
    if men == women or answers is None:
        return None
    return {key: answer if men else 1 - answer for key, answer in (YES_NO | answers).items()}


def _which(cells: Cells, key: str, problem: str = "") -> Question:
    return Question(
        f"{cells.holds()} {problem}".strip(),
        f"Which value means {key}?",
        f'Say which means {key}, with {key} = ... under [columns."{cells.name}"] in a spec.',
        key=("columns", cells.name, key),
        choices=cells.choices()[:30],
    )


def sex_question(cells: Cells) -> Question:
    return Question(
        f"{cells.holds()} It is not evident which are the men, which eGFR, Table 1 and the "
        "Framingham score need to know.",
        "Which value means men?",
        f'Say so with --men "{cells.name}=VALUE".',
        key=("columns", cells.name, "men"),
        choices=[Choice(choice.label, [choice.value]) for choice in cells.choices()[:30]],
    )


def _yes_no(factor: RiskFactor, codes: dict[str, float], role: str | None) -> Source:
    if role:
        factor = replace(factor, label=ROLES[role].label, role=role, levels=ROLES[role].phrases)
    return Source(replace(factor, kind=Kind.YES_NO), codes)


def _category(
    factor: RiskFactor, names: dict[str, str], roles: list[str], settings: ColumnSettings
) -> Source:
    levels = tuple(dict.fromkeys(names.values()))
    order = evident_order(levels, f"{factor.name} {factor.label}")
    if settings.ordered and settings.levels:
        given = [name for name in settings.levels.values() if name in levels]
        order = tuple(dict.fromkeys([*given, *levels]))
    levels = order or levels
    ordered = bool(order) if settings.ordered is None else settings.ordered
    position = {name: float(code) for code, name in enumerate(levels)}
    codes = {key_of(name): code for name, code in position.items() if name not in names}
    codes |= {key: position[name] for key, name in names.items()}
    factor = replace(factor, kind=Kind.CATEGORY, levels=levels, ordered=ordered)
    if "smoking" in roles and any(says(level, CURRENT_SMOKER) for level in levels):
        factor = replace(factor, label=ROLES["smoking"].label, role="smoking")
    return Source(factor, codes)


def _source(
    cells: Cells,
    settings: ColumnSettings,
    factor: RiskFactor,
    roles: list[str],
    names: dict[str, str],
) -> Source:
    if "sex" in roles:
        evident = _sexes(cells, names, factor.label)
        if sexes := _split(cells, "men", settings.men, names) if settings.men else evident:
            return _yes_no(factor, SEXES | sexes, "sex")
        if settings.role:
            raise sex_question(cells)
        return _category(factor, names, [], settings)
    answers = (
        _split(cells, "yes", settings.yes, names) if settings.yes else _by_words(names, YES_NO)
    )
    if answers is None or settings.kind is Kind.CATEGORY:
        wanted = settings.kind or (ROLES[settings.role].kind if settings.role else None)
        if wanted is not Kind.YES_NO:
            return _category(factor, names, roles, settings)
        if not cells.is_yes_no:
            raise _which(cells, "yes")
        source = _yes_no(factor, YES_NO, settings.role or None)
        named = {YES_NO[key]: name for key, name in names.items()}
        phrases = tuple(named.get(code, ("no", "yes")[int(code)]) for code in (0.0, 1.0))
        return replace(source, factor=replace(source.factor, levels=phrases))
    role = next((role for role in roles if ROLES[role].kind is Kind.YES_NO), None)
    # Codes such as 1 = yes and 2 = no must not gain 0 = no from the usual spellings.
    usual = {key: code for key, code in YES_NO.items() if not key.isdigit() or cells.is_yes_no}
    source = _yes_no(factor, usual | answers, role)
    if settings.label:
        return replace(source, factor=replace(source.factor, levels=()))
    return source


def level_source(
    cells: Cells, settings: ColumnSettings, factor: RiskFactor, roles: list[str], heading: Heading
) -> Source:
    given = {key_of(value): name for value, name in settings.levels.items()}
    labels = (level_names(cells, heading) or cells.value_labels) | given
    names = {key: labels.get(key, text) for key, (text, _) in cells.levels.items()}

    def without(missing: Iterable[str]) -> Source:
        missing = tuple(missing)
        kept = {key: name for key, name in names.items() if key not in missing}
        return replace(_source(cells, settings, factor, roles, kept), missing=missing)

    if settings.missing is not None:
        source = without(map(key_of, settings.missing))
    else:
        # "Unknown" is no answer and no step of a scale, but beside other kinds it is one more.
        unknown = [k for k, name in names.items() if k not in given and is_missing(name, UNKNOWN)]
        source = without(unknown if len(unknown) < len(names) else ())
        if unknown and source.factor.kind is Kind.CATEGORY and not source.factor.ordered:
            source = without(key for key in unknown if is_missing(names[key], ""))
    # SQL cannot tidy a cell as `key_of` does, so it is told each spelling that the file has.
    spelt = [(t.lower(), k) for t, k in zip(cells.texts, cells.keys, strict=True) if k == key_of(k)]
    codes = {text: source.codes[key] for text, key in spelt if key in source.codes}
    blanks = {*cells.texts[cells.blank].str.lower()} - MISSING
    return replace(source, codes=codes | source.codes, missing=(*source.missing, *sorted(blanks)))
