"""The New study form, apart from its looks: its draft on disk, its edits and its review."""
