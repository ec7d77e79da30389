"""Runs the helm program, and fetches and caches charts."""
