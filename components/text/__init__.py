"""Results as words, once for every output."""
