"""A study meets new patients: scoring, lookup, second cohorts and SQL."""
