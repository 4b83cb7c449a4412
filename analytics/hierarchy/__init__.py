"""The divisive hierarchy: split rules, growing, views, paths, risk, cross-validation."""
