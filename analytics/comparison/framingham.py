"""The Framingham Offspring points score for incident diabetes."""

import re
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import Cohort, Outcome
from analytics.cohort.roles import measure
from analytics.errors import NotEstimable
from analytics.wording import listed

_DIABETES = re.compile(r"diabetes|(?<![a-z])(diab|dm|t2dm?|dm2|niddm)(?![a-z])", re.IGNORECASE)
_SOMETHING_ELSE = re.compile(
    r"death|died|mortal|complic|pathy|remission|gestation|pre.?diab|type.?(1|i\b)|insipid|admi",
    re.IGNORECASE,
)
_ITEMS = {
    "BMI": ("bmi",),
    "HDL": ("hdl",),
    "family history of diabetes": ("family_diabetes",),
    "triglycerides": ("triglycerides",),
    "blood pressure": ("sbp", "dbp"),
}
ROLES_USED = ("fpg", "sex", "bp_treated", "bp_drugs", *(r for rs in _ITEMS.values() for r in rs))


@dataclass(frozen=True)
class Points:
    """`partial` says that the cohort lacks a whole item."""

    points: Floats
    partial: bool
    notes: tuple[str, ...]


def is_incident_diabetes(outcome: Outcome) -> bool:
    """Going by its name."""
    named = _DIABETES.search(outcome.name) and not _SOMETHING_ELSE.search(outcome.name)
    return bool(named) and not outcome.is_death


def framingham_points(cohort: Cohort) -> Points | NotEstimable:
    """A patient's missing item scores 0. Without sex, low HDL is the men's limit, < 40 mg/dL.

    The glucose band is open-ended, or the highest values would score as normal ones.
    """
    found = {role: measure(cohort, role) for role in ROLES_USED}
    there = {role: x for role, x in found.items() if x is not None and not np.isnan(x).all()}
    if "fpg" not in there:
        return NotEstimable("It predicts new diabetes from fasting glucose, which the data lack.")
    x = {role: there.get(role, np.full(len(cohort), np.nan)) for role in ROLES_USED}
    treated = (x["bp_treated"] == 1) | (x["bp_drugs"] >= 1)
    points = (
        10.0 * (x["fpg"] >= 100)
        + np.select([x["bmi"] >= 30, x["bmi"] >= 25], [5, 2])
        + 5 * (x["hdl"] < np.where(x["sex"] == 0, 50, 40))
        + 3 * (x["family_diabetes"] == 1)
        + 3 * (x["triglycerides"] >= 150)
        + 2 * ((x["sbp"] >= 130) | (x["dbp"] >= 85) | treated)
    )
    absent = [item for item, roles in _ITEMS.items() if not there.keys() & set(roles)]
    absent += ["sex (for the HDL limit)"] * ("hdl" in there and "sex" not in there)
    notes = [f"The data lack {listed(absent)}."] if absent else []
    if not there.keys() & {"bp_treated", "bp_drugs"}:
        notes.append("Treatment for blood pressure is not recorded.")
    if gaps := np.isnan(list(there.values())).any(axis=0).mean():
        notes.append(f"{max(gaps, 0.001):.1%} of patients miss an item, which then scores 0.")
    return Points(points, bool(absent), tuple(notes))
