"""Long work on a study, in processes of its own."""
