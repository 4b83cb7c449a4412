"""Results as rows, once for every output."""
