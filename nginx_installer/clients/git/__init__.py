"""Asks a git repository what a ref points at, with no program and none of the operator's own settings."""
