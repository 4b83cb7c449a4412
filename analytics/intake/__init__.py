"""A file or a frame becomes a Cohort: formats, reading, questions, screening and the recipe."""
