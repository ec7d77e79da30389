"""Finds the commit that a site with `pinCommits` is to serve."""

from collections.abc import Iterator

from nginx_installer.clients.git import addresses, lookup
from nginx_installer.clients.git.failures import LOGIN, REF, URL
from nginx_installer.clients.git.lookup import Question
from nginx_installer.engines.templates.content.git import LOGIN_KEYS
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import SECRET
from nginx_installer.kube.objects import digest
from nginx_installer.reconcile.following import Follower
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.store.state import Commit
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.content import Git
from nginx_installer.spec.names import HASH_DIGITS
from nginx_installer.spec.site import Site


async def follow(resource: Resource, site: Site, inputs: Inputs, stored: Commit | None) -> Commit | None:
    """Raises NotReady if the site has `pinCommits` and no commit is known for its ref."""
    git, lookups = site.spec.content.git, resource.env.git_lookups
    if not git or not site.spec.content.pins_commits:
        resource.memory.stop_following(forget=True)
        return None
    question = _question(git, inputs)
    addresses.check_allowed(question.address, lookups.allowed_hosts)
    source = digest([git.url, git.ref])[:HASH_DIGITS]
    if named := lookup.as_commit(git.ref):
        resource.memory.stop_following(forget=True)
        return Commit(source, named)

    follower = _follower(resource, source)
    if resource.env.is_dry_run:
        await follower.ask(question)
    else:
        resource.follows_git = True
        follower.keep_asking(question, git.seconds, resource.refresh_request)
        resource.is_refreshed = follower.refreshed == resource.refresh_request

    # Status lags behind the follower, so it counts only until a lookup has worked.
    commit = follower.commit or (stored.id if stored and stored.source == source else None)
    failure = follower.failure
    if commit is None:
        waiting = NotReady(Reason.PROGRESSING, f"{REF}: asking the repository for {git.ref}")
        raise failure.without_traceback() if failure else waiting
    if failure or follower.commit:
        return Commit(source, commit, failure.message if failure else "")
    return stored


def degradations(commit: Commit | None) -> Iterator[NotReady]:
    if commit and commit.failure:
        yield NotReady(Reason.GIT_UNAVAILABLE, f"The commit may be out of date: {commit.failure}.")


def _question(git: Git, inputs: Inputs) -> Question:
    try:
        address = addresses.parse(git.url)
    except ValueError:
        words = "with pinCommits, it must be a plain user, host, port and path"
        raise NotReady(Reason.INVALID_SPEC, f"{URL}: {words}") from None
    needed = ("ssh-privatekey", "known_hosts") if address.scheme == "ssh" else ()
    secret = inputs.data(SECRET, git.secret_name, LOGIN, *needed) if git.secret_name else {}
    return Question(address, git.ref, {key: secret[key] for key in LOGIN_KEYS if key in secret})


def _follower(resource: Resource, source: str) -> Follower:
    memory = resource.memory
    if memory.follower is None or memory.follower.source != source:
        memory.stop_following()
        memory.follower = Follower(resource.env.git_lookups, resource.ref, source)
    return memory.follower
