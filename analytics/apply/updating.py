"""Updating a view's risks to a second cohort."""

import secrets
from dataclasses import replace

import numpy as np

from analytics.apply.second_cohort import Kept, cohort_key, fingerprint, keep_cohort, place_cohort
from analytics.comparison.external import from_origin
from analytics.comparison.verdict import FEWEST_EVENTS
from analytics.errors import UserError
from analytics.hierarchy.classes import hazard_of
from analytics.hierarchy.prediction import node_risks
from analytics.hierarchy.update import Update
from analytics.hierarchy.view import View
from analytics.studies.names import save_view
from analytics.studies.views import StudyView
from analytics.survival.censoring import pooled_risk
from analytics.survival.curves import outcome_curves
from analytics.wording import counted


def update_risks(cut: StudyView, kept: Kept, name: str) -> View:
    """Saves under `name`, and returns, the view with its risks on that cohort's baseline.

    The cohort is kept, so that its patients are never taken for an independent test.
    """
    study, cut = cut.study, cut.with_update(None)
    cohort = kept.second.cohort
    outcome = from_origin(cohort, cut.origin).outcome
    if (events := int(outcome.event.sum())) < FEWEST_EVENTS:
        raise UserError(f"{kept.name} has {counted(events, 'event')}, too few to update risks by.")
    if outcome.competing != cut.stage.competing:
        raise UserError(
            "Only one of the two cohorts allows for competing events, so updated risks would "
            "differ in kind from the study's. Describe the outcome in the same way in both."
        )
    risks = node_risks(cut.grouping)[place_cohort(cut, cohort)]
    predicted, patients = np.unique(risks, return_counts=True)
    counts = outcome.event & (outcome.time > (-np.inf if cut.origin is None else cut.origin))
    time = np.union1d(outcome.time[counts], outcome.time.max())
    observed = outcome_curves(outcome, grid=time).risk.estimate[0]
    if outcome.entry is not None:
        # The curve follows whoever is at risk: make it that of all these patients from the origin.
        pooled = hazard_of(np.array(pooled_risk(outcome, cut.horizon, risks)))
        hazards = np.outer(hazard_of(observed) / pooled, hazard_of(predicted))
        observed = -np.expm1(-hazards) @ patients / len(risks)
    update = Update(
        key=f"update-{secrets.token_hex(4)}",
        cohort=kept.name,
        cohort_key=cohort_key(kept.name, kept.second),
        fingerprint=fingerprint(cohort),
        origin=cut.origin,
        horizon=cut.horizon,
        predicted=predicted,
        patients=patients,
        time=time,
        observed=observed,
    )
    update.check(cut.origin, cut.horizon, cut.stage.time_unit)
    view = replace(cut.view, risks=update.key)
    study.write(update.key, update)
    try:
        save_view(study, name, view)
    except UserError:
        study.remove(update.key)
        raise
    keep_cohort(study, kept.name, kept.second)
    return view
