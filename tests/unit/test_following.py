"""Lookups in the background, with a stand-in for the lookup itself."""

import asyncio
from collections import Counter

from nginx_installer.clients.git import lookup
from nginx_installer.clients.git.failures import URL, unavailable
from nginx_installer.kube.kinds import INSTALLER, Ref
from nginx_installer.reconcile import following
from nginx_installer.reconcile.following import Follower, Lookups


def test_the_resource_is_woken_only_by_another_result(monkeypatch):
    down = unavailable(URL, "down")
    results, seen = ["a", "a", down, down, "a", "b", "b"], []

    async def run():
        async def commit_of(question, allowed_hosts):
            if not results:
                finished.set()
                await asyncio.Event().wait()
            if (result := results.pop(0)) is down:
                raise result
            return result

        finished = asyncio.Event()
        monkeypatch.setattr(lookup, "commit_of", commit_of)
        lookups = Lookups(lambda ref: seen.append((follower.commit, bool(follower.failure))))
        follower = Follower(lookups, Ref(INSTALLER, "a", "shop"), "source")
        follower.keep_asking("question", 0)
        await finished.wait()

    asyncio.run(run())
    assert seen == [("a", False), ("a", True), ("a", False), ("b", False)]


def test_lookups_that_hang_take_only_so_many_places(monkeypatch):
    begun = Counter()

    async def hang(namespace, allowed_hosts):
        begun[namespace] += 1
        await asyncio.Event().wait()

    async def run():
        lookups = Lookups(lambda ref: None)
        namespaces = ["greedy"] * 50 + [f"other-{number}" for number in range(50)]
        tasks = [asyncio.create_task(lookups.commit_of(each, each)) for each in namespaces]
        await asyncio.sleep(0)
        assert (begun["greedy"], begun.total()) == (following.AT_ONCE_IN_A_NAMESPACE, following.AT_ONCE)
        for task in tasks:
            task.cancel()

    monkeypatch.setattr(lookup, "commit_of", hang)
    asyncio.run(run())
