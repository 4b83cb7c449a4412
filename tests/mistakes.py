"""The mistakes that burn users of other tools, as cases for the command line and the form.

Each is a simulated file, the `cutline fit` flags and the spec that say the same thing, and what
must come of them.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

PATIENTS = 400


def patients(n=PATIENTS):
    rng = np.random.default_rng(3)
    age = rng.integers(30, 85, n)
    onset, seen = rng.exponential(4000 * np.exp(-0.04 * (age - 55))), rng.uniform(400, 3000, n)
    return pd.DataFrame(
        {
            "age": age,
            "bmi": rng.normal(27, 4, n).round(1),
            "days": np.ceil(np.minimum(onset, seen)).astype(int),
            "event": (onset < seen).astype(int),
        }
    )


BASE = patients()
EVENTS = int(BASE.event.sum())
_RNG = np.random.default_rng(4)
_ROW = pd.Series(range(PATIENTS))
_START = pd.Timestamp("2010-01-01") + pd.to_timedelta(_ROW, "D")
_END = _START + pd.to_timedelta(BASE.days, "D")


@dataclass(frozen=True)
class Mistake:
    """`outcome` and `settings` are the spec's form of `flags`.

    A case with `refused` fails with all those phrases in its message; with `asks` the error is a
    `Question` about that spec key, and `answer` settles it. Otherwise the study has `patients`,
    `events` and exactly the risk factors in `factors`; the user is told each phrase in `told`;
    and no text in `secret` is stored.
    """

    name: str
    frame: pd.DataFrame
    flags: tuple[str, ...] = ()
    outcome: dict = field(default_factory=lambda: {"time": "days", "event": "event"})
    settings: dict = field(default_factory=dict)
    refused: tuple[str, ...] = ()
    asks: str | None = None
    answer: object = None
    patients: int = PATIENTS
    events: int = EVENTS
    factors: tuple[str, ...] = ("age", "bmi")
    told: tuple[str, ...] = ()
    secret: tuple[str, ...] = ()

    @property
    def content(self):
        return self.frame.to_csv(index=False).encode()

    @property
    def spec(self):
        return {"outcomes": [self.outcome], **self.settings}

    @property
    def arguments(self):
        named = (key for key in ("time", "event", "start", "end") if key in self.outcome)
        values = ((key, value) for key in named for value in np.ravel(self.outcome[key]).tolist())
        return (*(part for key, value in values for part in (f"--{key}", value)), *self.flags)


def _coded(no, yes):
    return BASE.assign(event=BASE.event.map({0: no, 1: yes}))


def _with(column, values, frame=BASE):
    changed = frame.astype({column: object})
    for row, value in values.items():
        changed.loc[row, column] = value
    return changed


def _without(*rows):
    return {"patients": PATIENTS - len(rows), "events": int(BASE.event.drop(list(rows)).sum())}


def _dated(start, end):
    return BASE.drop(columns="days").assign(entry=start, exit=end)


_DATES = {"start": "entry", "end": "exit", "event": "event"}
_TIMED = {"time": "days", "event": "event"}
_EITHER_WAY = _dated(
    [f"0{1 + row % 9}/02/2010" for row in _ROW], [f"03/04/{2012 + row % 7}" for row in _ROW]
)
_NEGATIVE = _with("days", {3: -5, 10: -1})
_STRAY = _with("bmi", {0: "<15", 5: "clotted"})
_THREE_CODES = BASE.assign(event=BASE.event.mask((BASE.event == 0) & (_ROW % 5 == 0), 2))
_TWO_TIMES = BASE.assign(days=BASE.days.mask(BASE.event == 1), span=BASE.days[BASE.event == 1])
_ENDPOINTS = pd.concat(
    BASE.assign(
        barcode="C" + _ROW.astype(str), endpoint=name, days=BASE.days // share, nodes=_ROW % 7
    )
    for name, share in (("OS", 1), ("PFS", 2))
)
_WITH_NODES = ("age", "bmi", "nodes")
_LATE = _dated(_START, _END).assign(onset=_END + pd.to_timedelta(30 - 30 * BASE.event, "D"))
_LATE = _LATE.drop(columns="event")
_HDL = BASE.assign(hdl=_RNG.integers(30, 80, PATIENTS))

MISTAKES = [
    Mistake("events as 0 and 1", BASE),
    Mistake("events as TRUE and FALSE", _coded("FALSE", "TRUE")),
    Mistake("events as yes and no in any case", _with("event", {
        row: ("no", "No", "NO ", "yes", "Yes", " YES")[3 * event + row % 3]
        for row, event in BASE.event.items()
    })),
    Mistake(
        "events as 1 and 2", _coded(1, 2), asks="event_value", answer=["2"],
        refused=(f"1 ({PATIENTS - EVENTS} rows)", f"2 ({EVENTS} rows)"),
    ),
    Mistake(
        "events as 1 and 2, answered", _coded(1, 2), ("--event-value", "2"),
        _TIMED | {"event_value": "2"},
    ),
    Mistake(
        "events as 0, 1 and 2", _THREE_CODES, asks="event_value", answer=["1"],
        refused=(f"1 ({EVENTS} rows)", "2 ("),
    ),
    Mistake(
        "events as other words", _coded("alive", "dead"), asks="event_value", answer=["dead"],
        refused=(f"dead ({EVENTS} rows)", "alive ("),
    ),
    Mistake(
        "a column named censored", _coded(1, 0).rename(columns={"event": "censored"}),
        outcome={"time": "days", "event": "censored"}, asks="event_value", answer=["0"],
        refused=(f"0 ({EVENTS} rows)",),
    ),
    Mistake("no events", _coded(0, 0), refused=("no events",)),
    Mistake(
        "too few patients to split", BASE.head(28), patients=28,
        events=int(BASE.event.head(28).sum()),
    ),
    Mistake("a time of zero", _with("days", {0: 0, 1: 0})),
    Mistake(
        "negative times", _NEGATIVE, asks="negative_time", answer="exclude",
        refused=('"days"', "2 rows (rows 5 and 12)"), **_without(3, 10),
    ),
    Mistake(
        "negative times, excluded", _NEGATIVE, ("--exclude-negative-times",),
        _TIMED | {"negative_time": "exclude"}, told=("Negative follow-up time",), **_without(3, 10),
    ),
    Mistake(
        "an end before the start", _dated(_START, _END.mask(_ROW == 7, _START[0])), outcome=_DATES,
        asks="negative_time", answer="exclude", refused=('"exit"', '"entry"', "1 row (row 9)"),
        **_without(7),
    ),
    Mistake(
        "missing times and events", _with("event", {2: "NA"}, _with("days", {0: "", 1: "n/a"})),
        told=("Missing time or event",), **_without(0, 1, 2),
    ),
    Mistake(
        "day and month either way", _EITHER_WAY, outcome=_DATES, asks="day_first", answer=True,
        refused=('"entry"', "day or the month first"),
    ),
    Mistake(
        "day and month either way, answered", _EITHER_WAY, ("--day-first",), _DATES,
        {"day_first": True},
    ),
    Mistake(
        "a limit and a word among numbers", _STRAY, asks="stray", answer="missing",
        refused=('"bmi"', '"<15"', '"clotted"'),
    ),
    Mistake(
        "a limit and a word among numbers, answered", _STRAY, ("--stray", "limit"),
        settings={"stray": "limit"}, told=('"bmi" has a word or a limit in 2 rows',),
    ),
    Mistake(
        "one id on several rows", BASE.assign(patient_id=_ROW // 2), asks="id", answer="",
        refused=("same patient id", '"patient_id"'),
    ),
    Mistake(
        "ids, names, dates, free text and constants",
        BASE.assign(
            id=_ROW + 1,
            mrn=[f"MRN{row:06}" for row in _ROW],
            surname=[f"Surname{row % 40}" for row in _ROW],
            visit=_START,
            remark=[f"Seen in room {row} and sent home" for row in _ROW],
            country="Atlantis",
        ),
        ("--id", "id"), settings={"id": "id"},
        told=('"id"', '"mrn"', '"surname"', '"visit"', '"remark"', '"country"'),
        secret=("MRN0", "Surname", "Seen in room"),
    ),
    Mistake(
        "copies of the outcome",
        BASE.assign(
            flag=1 - BASE.event,
            span=BASE.days / 30 + _RNG.uniform(0, 1, PATIENTS),
            why=_RNG.integers(1, 9, PATIENTS) * BASE.event.replace(0, np.nan),
            died=_ROW % 2,
            older=BASE.age + BASE.days / 365.25,
            glucose_final=_RNG.normal(5, 1, PATIENTS) + BASE.event,
        ),
        told=('"flag" all but restates the event', '"span" all but restates the follow-up time'),
    ),
    Mistake(
        "a suspicious column", BASE.assign(marker=_RNG.normal(0, 1, PATIENTS) + 3 * BASE.event),
        asks="include", answer="marker", factors=("age", "bmi", "marker"),
        refused=('"marker" tells who had the event',),
    ),
    Mistake(
        "only the events are ticked", _coded(None, 1), asks="censored_value", answer=[""],
        refused=('"event"', f"{PATIENTS - EVENTS} rows"),
    ),
    Mistake(
        "only the events are ticked, answered", _coded(None, "x"),
        ("--event-value", "x", "--censored-value", ""),
        _TIMED | {"event_value": "x", "censored_value": ""},
    ),
    Mistake(
        "a code that may mean unknown", _with("event", {0: 9, 1: 9}), ("--event-value", "1"),
        _TIMED | {"event_value": 1}, asks="censored_value", answer=["0"], refused=("9 (2 rows)",),
        **_without(0, 1),
    ),
    Mistake(
        "the time of events in another column", _TWO_TIMES, asks="time", answer=["span", "days"],
        refused=('"span"', f"of whom {EVENTS} had the event"),
    ),
    Mistake(
        "the time of events in another column, answered", _TWO_TIMES,
        outcome=_TIMED | {"time": ["days", "span"]},
    ),
    Mistake(
        "a row for each endpoint", _ENDPOINTS, asks="where", refused=('"barcode"', '"endpoint"'),
        answer={"column": "endpoint", "operator": "=", "value": "OS"}, factors=_WITH_NODES,
    ),
    Mistake(
        "a row for each endpoint, answered", _ENDPOINTS, ("--where", "endpoint!=PFS"),
        settings={"where": ["endpoint!=PFS"]}, told=(f"Left out {PATIENTS} patients",),
        factors=_WITH_NODES,
    ),
    Mistake(
        "events after the last contact", _LATE, ("--event-date", "onset"),
        {"start": "entry", "end": "exit", "event_date": "onset"}, asks="late_event",
        answer="censor", refused=('"onset"', f"{PATIENTS - EVENTS} rows"),
    ),
    Mistake(
        "site, survey design and calendar columns",
        BASE.assign(site=_ROW % 7, stage=_ROW % 4, psu=_ROW % 3, exam_year=2001 + _ROW % 5),
        factors=("age", "bmi", "site", "stage"), told=('"psu"', '"exam_year"'),
    ),
    Mistake(
        "impossible values", _with("hdl", {1: 0, 2: 0, 3: 0}, _HDL), factors=("age", "bmi", "hdl"),
        told=('"hdl" has 3 values impossible',),
    ),
    Mistake(
        "two identical columns", BASE.assign(again=BASE.bmi), told=('"again" is a copy of "bmi"',)
    ),
    Mistake(
        "a hundred levels, and a column mostly missing",
        BASE.assign(
            ward=[f"W{row % 100}" for row in _ROW],
            crp=pd.Series(_RNG.gamma(2, 2, PATIENTS)).mask(_ROW % 5 < 3),
        ),
        factors=("age", "bmi", "ward", "crp"),
    ),
    Mistake(
        "a misspelt column", BASE, outcome={"time": "dyas", "event": "event"},
        refused=('"dyas"', 'Did you mean "days"'),
    ),
    Mistake(
        "too many columns",
        pd.concat([BASE.head(3), pd.DataFrame(np.ones((3, 2000))).add_prefix("x")], axis=1),
        refused=("more than 2,000 columns",),
    ),
]  # fmt: skip
