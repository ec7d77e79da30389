"""Input that would take the operator from the other sites is refused, and large real input is not."""

import asyncio
import os
from pathlib import Path

import pytest

from nginx_installer.engines.helm import values
from nginx_installer.engines.nginx import limits
from nginx_installer.engines.templates import inputs, render
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import CONFIG_MAP, SECRET
from nginx_installer.kube.references import data_of, digests_of
from nginx_installer.reconcile.executors import Crowded, Executors, WorkerDied
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.site import parse
from tests import heavy_tenants
from tests.sites import config_map, secret, site


def repeated(text, times):
    return "".join(text.replace("N", str(number)) for number in range(times))


def routes(count, **fields):
    return [{"path": f"/{number}", **fields} for number in range(count)]


def work_on(objects):
    """Does what the operator does with the last object."""
    found = {(obj["kind"], obj["metadata"]["name"]): obj for obj in objects}
    parsed = parse({**objects[-1], "metadata": {"name": "a", "namespace": "a"}})

    async def read(kind, name, digested=None):
        data = data_of(found[kind.name, name])
        return data if digested is None else digests_of(data, digested)

    if helm := parsed.spec.helm:
        return values.merge_sources(helm, 1, asyncio.run(values.read_sources(helm, read)))
    return render.revision(parsed, asyncio.run(inputs.read_inputs(parsed.spec, read)))


@pytest.mark.parametrize(
    ("tenant", "words"),
    [
        (heavy_tenants.included_list, "spec.config is too large"),
        (heavy_tenants.repeated_values, r"valuesFrom\[5\]: .* more than 3 MiB"),
        (heavy_tenants.chain_of_includes, "more than 1,000 files"),
    ],
)
def test_refused(tenant, words):
    with pytest.raises(NotReady, match=words):
        work_on(tenant())


def test_large_input_that_does_not_multiply_is_rendered():
    assert work_on(heavy_tenants.certificates_and_bodies()).certificate_sources
    listed, resource = heavy_tenants.included_list()
    resource["spec"]["routes"] = resource["spec"]["routes"][:5]
    assert work_on([listed, resource]).config
    chain, resource = heavy_tenants.chain_of_includes()
    chain["data"] = dict(list(chain["data"].items())[:1000])
    assert work_on([chain, resource]).config


def test_input_is_refused_before_it_is_parsed_or_read_to_its_end():
    with pytest.raises(NotReady, match="more than 100,000 directives"):
        limits.check_text([], {"nginx.conf": b"a;" * 500_000})
    large = [secret(f"s{number}", {"auth": "a" * 1_000_000}) for number in range(9)]
    guarded = [{"path": f"/{number}", "basicAuth": {"secretName": f"s{number}"}} for number in range(100)]
    with pytest.raises(NotReady, match=r"Secret s8, .* more than 8 MiB"):
        work_on([*large, site(routes=guarded)])
    bomb = "a: &a " + "x" * 10_000 + "\nb: &b [" + "*a, " * 100 + "]\nc: [" + "*b, " * 10 + "]"
    with pytest.raises(NotReady, match="expands to more than"):
        work_on(
            [
                config_map("v", {"values.yaml": bomb}),
                site(helm={"valuesFrom": [{"kind": "ConfigMap", "name": "v"}]}),
            ]
        )


PASSWORD = {"basicAuth": {"secretName": "a"}}
MULTIPLYING = {
    "lists in routes": (routes(128, responseHeaders={"A": "b"}), repeated("add_header aN 1;", 1000), ""),
    "lists in locations": ([], repeated("add_header aN 1;", 1000) + repeated("location /N { }", 300), ""),
    "patterns in routes": (routes(128, **PASSWORD), repeated("location ~ N { deny all; }", 100), ""),
    "error pages": (
        routes(1, **PASSWORD),
        repeated("error_page 404 /N;", 1000) + repeated("location /aN { return 404; }", 500),
        "",
    ),
    "address rules": (
        routes(50, config=repeated("allow 10.0.N.0/24;", 99)),
        "location ~ a {" + repeated("allow 10.1.N.0/24;", 99) + "}",
        "",
    ),
    "a block in includes": (
        [],
        repeated("location /N { include a; }", 300),
        "limit_except a {" + "a;" * 5000 + "}",
    ),
    "a long line in includes": (
        [],
        repeated("location /N { include a; }", 300),
        "set $a " + "a" * 500_000 + ";",
    ),
}


@pytest.mark.parametrize("name", MULTIPLYING)
def test_whatever_multiplies_counts_against_the_steps(name):
    given, server, included = MULTIPLYING[name]
    spec = {"routes": given, "config": {"server": server, "configMaps": [{"name": "a"}]}}
    found = {(CONFIG_MAP, "a"): {"a": included.encode()}, (SECRET, "a"): {"auth": b"a"}}
    with pytest.raises(limits.OutOfSteps):
        render.revision(
            parse({"metadata": {"name": "a", "namespace": "a"}, "spec": spec}), Inputs(found), steps=500_000
        )


def test_small_work_passes_large_work_and_a_crowd_is_turned_away(tmp_path):
    os.mkfifo(gate := tmp_path / "gate")

    async def crowd():
        executors = Executors()
        calls = [
            (Path.read_text, gate),
            (os.getpid,),
            (limits.check_text, [], {"a": b";" * 200_000}),
            (os._exit, 1),
            (os.getpid,),
        ]
        large = [asyncio.create_task(executors.large(*call)) for call in calls]
        await asyncio.sleep(0)
        await executors.small(gate.write_text, "opened")
        return *await asyncio.gather(*large, return_exceptions=True), await executors.large(abs, -1)

    opened, pid, refusal, death, crowded, afterwards = asyncio.run(crowd())
    assert (opened, pid != os.getpid(), refusal.reason, afterwards) == ("opened", True, "InvalidSpec", 1)
    assert (type(death), type(crowded)) == (WorkerDied, Crowded)
