"""Writes nginx's configuration. No nginx ever reads it here: it is checked in the site's own pod."""
