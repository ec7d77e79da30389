"""Orders the first passes after a start, so that damage does not wait for a whole fleet to be looked at."""

from collections.abc import Iterable

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import has_current_status, is_deleting
from nginx_installer.reconcile import applied
from nginx_installer.runtime.queue import Priority


def urgency(resource: Object, children: Iterable[Object]) -> Priority:
    """Judges by what the last operator left in the status, with no render and no request."""
    if is_deleting(resource):
        return Priority.CHANGE
    if not applied.are_untouched(resource, children):
        return Priority.REPAIR
    is_seen = has_current_status(resource)
    return Priority.FOLLOW_UP if is_seen else Priority.CHANGE
