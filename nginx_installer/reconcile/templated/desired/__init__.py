"""The revision that a resource asks for: the one that its spec renders to, or the one that it pins."""
