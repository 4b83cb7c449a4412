"""The checked cohort, its risk factors and their clinical meaning."""
