"""Events, lists and replies reach the cache in any order."""

import asyncio

import pytest

from nginx_installer.kube.cache import Cache
from nginx_installer.kube.kinds import CONFIG_MAP, Ref
from tests.sites import LABEL

REF = Ref(CONFIG_MAP, "ns", "shop")


def version(number):
    metadata = {"namespace": "ns", "name": "shop", "resourceVersion": str(number), "labels": {LABEL: "shop"}}
    return {"kind": "ConfigMap", "metadata": metadata, "data": {"key": "private"}}


@pytest.fixture
def cache():
    return Cache(lambda *change: None)


def sweep(cache, *listed, meanwhile=lambda: None):
    async def listing():
        meanwhile()
        for obj in listed:
            yield obj

    asyncio.run(cache.sweep(CONFIG_MAP, None, listing()))


def test_a_late_event_does_not_undo_our_write(cache):
    cache.put(CONFIG_MAP, version(10))
    cache.put(CONFIG_MAP, version(9))
    cache.drop(CONFIG_MAP, version(8))
    assert cache.get(REF)["metadata"]["resourceVersion"] == "10"


def test_a_late_reply_does_not_revive_a_deleted_object(cache):
    cache.drop(CONFIG_MAP, version(11))
    cache.put(CONFIG_MAP, version(10))
    assert cache.get(REF) is None
    assert cache.labelled("ns", "shop") == []


def test_a_sweep_finds_a_deletion_that_no_event_told(cache):
    cache.put(CONFIG_MAP, version(10))
    sweep(cache)
    assert cache.get(REF) is None


def test_a_sweep_keeps_what_was_written_during_the_list(cache):
    cache.put(CONFIG_MAP, version(10))
    sweep(cache, meanwhile=lambda: cache.put(CONFIG_MAP, version(12)))
    assert cache.labelled("ns", "shop") == [REF]


def test_a_sweep_follows_a_restored_etcd_to_a_lower_version(cache):
    cache.put(CONFIG_MAP, version(10))
    sweep(cache, version(3))
    assert cache.get(REF)["metadata"]["resourceVersion"] == "3"


def test_data_is_not_kept(cache):
    cache.put(CONFIG_MAP, version(10))
    assert "private" not in str(cache.get(REF))
