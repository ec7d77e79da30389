"""Brings what earlier releases stored into today's form.

- `old_revisions/` opens stored revisions.
- `stored_status.py` reads `status.rollout`, or makes it up from conditions.
- `controller_revisions.py` replaces those that no patch can orphan.
"""
