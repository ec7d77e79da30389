"""Keeps a site's credentials up to date, beside its rollout. engines/templates/credentials explains them."""
