"""Files in, the spec, the store, jobs and examples: the only part that touches disk."""
