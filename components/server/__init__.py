"""Routes, access, the cache and serving."""
