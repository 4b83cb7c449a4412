"""Labels that can only be put right beside the cohort's other variables."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import Kind, RiskFactor
from analytics.intake.reading.names import says

_LOST_SIGN = re.compile(r" ?\? ?(?=\d)")


def _with_sign(
    factor: RiskFactor, others: list[RiskFactor], values: dict[str, Floats]
) -> RiskFactor:
    """ "BMI?25" lost its sign to the file's encoding. The BMI column shows which it was."""
    subject = re.match(r"(\w+) ?\? ?\d", factor.label)
    if factor.kind is not Kind.YES_NO or subject is None:
        return factor
    for other in others:
        if other.kind is Kind.NUMBER and says(other.name, subject[1].lower()):
            measured, known = values[other.name], ~np.isnan(values[other.name])
            no, yes = (measured[known & (values[factor.name] == code)] for code in (0, 1))
            if len(no) and len(yes):
                sign = " ≥ " if yes.mean() > no.mean() else " ≤ "
                return replace(factor, label=_LOST_SIGN.sub(sign, factor.label))
    return factor


def _apart(factor: RiskFactor) -> RiskFactor:
    if factor.name.startswith("table1.") or (factor.role and not factor.levels):
        return factor
    if factor.role and factor.kind is Kind.YES_NO:
        phrases = tuple(f"{phrase} (as recorded)" for phrase in factor.levels)
        return replace(factor, label=f"{factor.label} (as recorded)", levels=phrases)
    return replace(factor, label=factor.name)


def clear_labels(factors: list[RiskFactor], values: dict[str, Floats]) -> list[RiskFactor]:
    """No two read alike, or one path could not be told from another."""
    factors = [_with_sign(factor, factors, values) for factor in factors]
    uses = Counter(factor.label for factor in factors)
    return [_apart(factor) if uses[factor.label] > 1 else factor for factor in factors]
