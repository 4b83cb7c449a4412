"""Curves, concordance, Cox models and tests, with R's `survival` as the reference."""
