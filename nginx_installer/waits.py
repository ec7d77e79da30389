"""The operator's long waits. They are handed down from `run`, so that a test need not sit them out."""

from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class Waits:
    # How long a site may lack pods because of a revision that shows no error.
    short_of_pods: timedelta = timedelta(seconds=45)
    # For how long without progress a revision whose pages are out may hold up the next one.
    superseded_revision: timedelta = timedelta(seconds=45)
    # A live watch gets a bookmark every minute, unless the server has nothing newer to tell of.
    silent_watch: timedelta = timedelta(seconds=75)
    # Likewise for the watch of the sites, which is kopf's.
    silent_site_watch: timedelta = timedelta(seconds=70)
