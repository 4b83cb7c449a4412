"""The example studies and their data."""
