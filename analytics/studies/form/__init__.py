"""The New study form, apart from its looks: its state on disk, its edits and its review."""
