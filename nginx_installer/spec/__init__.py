"""The resource as typed data, and the names that derive from it."""
