"""One pass over one resource: apply, prune, diagnose, report."""
