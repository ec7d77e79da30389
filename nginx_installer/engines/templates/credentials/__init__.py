"""A site's certificates, passwords and logins, which are no part of any revision.

A revision names the user's Secrets. One Secret of ours, `NAME.credentials`, holds what those contained when
they were last usable, and every pod of the site mounts it. So no rollout delays a change to them, and going
back undoes none.

- `names.py` says which credentials a spec or a revision needs.
- `renaming.py` finds the Secrets that have replaced those of a pinned revision.
- `secret.py` is our Secret.
- `updating.py` decides what of the user's Secrets goes into it.
- `volumes.py` mounts it.

nginx reads a password file for each request, and git its login for each fetch. For a certificate, watch.sh
reloads nginx. What a pod can't take while it runs, it gets by a restart.
"""
