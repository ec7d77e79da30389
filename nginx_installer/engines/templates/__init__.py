"""The template engine: pure functions from a site, and what it refers to, to its objects."""
