"""The spec, the store, the stages and the workspace."""
