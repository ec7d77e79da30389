"""The commands that need no cluster."""

import json
import os
import sys
from pathlib import Path

import pytest
import yaml

from tests.commands import cli
from tests.harness import ROOT, operator_image, tools
from tests.harness.shell import run
from tests.sites import LABEL, config_map, page, secret, site

SHOP = site(content=page("é🙂"), service={"port": 81})
TEXT = yaml.safe_dump(SHOP, allow_unicode=True)
FROM_KUBECTL = {
    **SHOP,
    "metadata": {"name": "shop", "namespace": "default", "uid": "a"},
    "status": {"replicas": 1},
}
SAVED_AS = {
    "crlf and a bom": ("\ufeff" + TEXT.replace("\n", "\r\n")).encode(),
    "utf-16": TEXT.encode("utf-16"),
    "json": json.dumps(SHOP, indent="\t"),
    "json values in a row": json.dumps(config_map("other", {})) + json.dumps(SHOP, indent=1),
    "joined files": f"\ufeff{yaml.safe_dump(config_map('other', {}))}---\n\ufeff{TEXT}",
    "a list": yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [FROM_KUBECTL]}),
    "several documents": f"---\n# A note\n---\n{yaml.safe_dump(config_map('other', {}))}---\n{TEXT}---\n",
    "anchors": TEXT.replace("port: 81", "<<: &a {port: 81}"),
}


def rendered(*arguments, given):
    done = cli(*arguments, "render", "-", given=given)
    assert done.exit_code == 0, done.output
    return {obj["kind"]: obj for obj in yaml.safe_load_all(done.stdout)}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_gives_the_same_however_it_was_saved(form):
    objects = rendered(given=SAVED_AS[form])
    assert objects == rendered(given=TEXT)
    assert (objects["ConfigMap"]["data"], objects["Service"]["spec"]["ports"][0]["port"]) == (
        {"file-0": "é🙂"},
        81,
    )


def test_json_may_hold_what_yaml_must_escape():
    given = json.dumps(site(content=page(text := "a\x85b\x7fc\u2028")), ensure_ascii=False)
    assert rendered(given=given)["ConfigMap"]["data"] == {"file-0": text}


def test_the_context_gives_the_namespace(tmp_path):
    contexts = [{"name": name, "context": {"cluster": "a", "namespace": name}} for name in ("one", "two")]
    clusters = [{"name": "a", "cluster": {"server": "https://127.0.0.1:1"}}]
    config = {"current-context": "one", "contexts": contexts, "clusters": clusters}
    (path := tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    for flags, namespace in (([], "one"), (["--context=two"], "two"), (["-n", "three"], "three")):
        service = rendered("--kubeconfig", path, *flags, given=TEXT)["Service"]
        assert service["metadata"]["namespace"] == namespace
    assert "absent" in cli("render", "-", "--kubeconfig", path, "--context=absent", given=TEXT).stderr
    path.write_text("")
    assert "not a kubeconfig" in cli("status", "shop", "--kubeconfig", path).stderr


def test_a_route_finds_the_named_port_of_a_site_beside_it():
    done = run(sys.executable, "-Im", "nginx_installer", "render", ROOT / "examples/single-page-app.yaml")
    assert (done.stderr, "api.default.svc.${ngi_cluster_domain}:80" in done.stdout) == ("", True)


def test_a_password_line_that_nginx_cannot_use_gets_a_warning():
    staff = site(routes=[{"path": "/", "basicAuth": {"secretName": "staff"}}])
    done = cli("render", "-", given=[staff, secret("staff", {"auth": "ann:{PLAIN}a\nhunter2\n"})])
    assert done.exit_code == 0
    assert done.stderr == "Warning: shop: In the key auth of Secret staff, line 2 is not USER:HASH.\n"


def test_secret_data_is_masked_for_both_engines():
    staff = site(routes=[{"path": "/", "basicAuth": {"secretName": "staff"}}])
    assert rendered(given=[staff, secret("staff", {"auth": "ann:x"})])["Secret"]["data"] == dict.fromkeys(
        [".index", ".version", "passwords_staff_auth"], "***"
    )
    chart = site(replicas=2, helm={"valuesFrom": [{"kind": "Secret", "name": "private"}]})
    values = secret("private", {"values.yaml": "podAnnotations: {token: hunter2}\nservice: {port: 4815}"})
    assert "4815" not in cli("render", "-", given=[chart, values]).stdout
    deployment = rendered("-n", "team", given=[chart, values])["Deployment"]
    assert (deployment["metadata"]["namespace"], deployment["metadata"]["labels"][LABEL]) == ("team", "shop")
    assert (
        deployment["spec"]["replicas"],
        deployment["spec"]["template"]["metadata"]["annotations"]["token"],
    ) == (2, "***")


HEAD = "apiVersion: nginxinstaller.dev/v1\nkind: NginxInstaller\nmetadata: {name: shop}\n"
MISTAKES = {
    "site.yaml:6: spec.service.prot: unknown field": f"{HEAD}spec:\n  service:\n    prot: 81\n",
    ":8: spec.routes[1].path: 7 is not text": f"---\n{HEAD}spec:\n  routes:\n  - path: /a\n  - path: 7\n",
    "site.yaml:3: metadata.name: must be text": HEAD.replace("shop", "no"),
    "ConfigMap absent does not exist. Add it to the input": HEAD
    + "spec: {content: {configMap: {name: absent}}}",
    "malformed host or port": HEAD + "spec: {routes: [{path: /, proxy: {url: 'http://a:99999'}}]}",
    "metadata.labels.v: 1 is not text. Put it in quotes": HEAD.replace("shop", "shop, labels: {v: 1}"),
    "metadata.labels.a: 'b c' does not match": HEAD.replace("shop", "shop, labels: {a: b c}"),
    "metadata.annotations: a key must be": HEAD.replace("shop", "shop, annotations: {a b: c}"),
    "metadata.name: is required": HEAD.replace("name: shop", ""),
    "kind: must be one of NginxInstaller, NginxBackup": HEAD.replace("NginxInstaller", "nginxbackup"),
    "cpu: 0.5 is not text. Put it in quotes": HEAD + "spec: {resources: {limits: {cpu: 0.5}}}",
    "breaks the rule maxLength: 512": HEAD + f"spec: {{image: {'a' * 513}}}",
    "metadata.namspace: unknown field": HEAD.replace("shop", "shop, namspace: a"),
    "site.yaml:3: spec.prot: unknown": f"{json.dumps(SHOP)}\n\n{json.dumps(site(prot=1))}",
    "must be text or valid base64": "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: 'ann:x'}}",
    "'banana' does not match '^([0-9]{1,5}[hms])+$'\n": HEAD + "spec: {helm: {timeout: banana}}",
    "not YAML text": "a: !!timestamp b",
    "site.yaml: line 2": "a: [",
    "site.yaml:1: not a Kubernetes object": "hello",
    "site.yaml has no NginxInstaller": "",
    "larger than 8 MiB": "#" * 9 * 2**20,
    "expands to more": "a: &a [*a]",
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_named(tmp_path, words):
    (tmp_path / "site.yaml").write_text(MISTAKES[words])
    done = cli("render", tmp_path / "site.yaml")
    assert (done.exit_code, done.stdout) == (2, "")
    assert words in done.stderr


@pytest.mark.parametrize(
    ("field", "spec"),
    [
        ("routes[0].path", {"routes": [{"path": "api"}]}),
        ("routes[0].proxy", {"routes": [{"path": "/", "proxy": {"port": 80}}]}),
        ("routes[0].proxy", {"routes": [{"path": "/", "proxy": {"service": "a", "url": "http://a"}}]}),
        ("routes[0].proxy.url", {"routes": [{"path": "/", "proxy": {"url": "api:8080"}}]}),
        ("routes[0].forwardAuth.url", {"routes": [{"path": "/", "forwardAuth": {"url": "auth"}}]}),
        ("hosts[0].routes[0].proxy", {"hosts": [{"names": ["a"], "routes": [{"path": "/", "proxy": {}}]}]}),
        ("errorPages[0].path", {"errorPages": [{"codes": [404], "path": "404.html"}]}),
        ("config.port", {"config": {"port": 0}}),
    ],
)
def test_a_rule_that_rendering_relies_on_is_checked_in_the_words_of_the_crd(field, spec):
    done = cli("render", "-", given=[site(**spec)])
    _, found, words = done.stderr.partition(f": spec.{field}: ")
    assert (done.exit_code, bool(found)) == (2, True)
    assert f"message: {words.splitlines()[0]}\n" in (ROOT / "crd/nginxinstallers.yaml").read_text()


def test_a_site_may_have_only_streams():
    config = {"port": 0, "stream": "server { listen 5432; proxy_pass 127.0.0.1:5433; }"}
    given = [site(config=config, service={"extraPorts": [{"name": "db", "port": 5432}]})]
    assert [port["port"] for port in rendered(given=given)["Service"]["spec"]["ports"]] == [5432]


@pytest.mark.parametrize("command", ["render", "rbac"])
def test_a_missing_helm_is_the_users_and_not_the_operators(command, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: None)
    done = cli(command, "-", given=[site(helm={})])
    assert done.exit_code == 2
    assert "shop: spec.helm needs Helm 4 on your PATH" in done.stderr


def test_manifests_names_the_image():
    expected = (ROOT / "deploy/install.yaml").read_text().replace(operator_image.NAME, "a.example/b:1")
    assert (
        cli("manifests", "--image", "a.example/b:1").stdout
        == expected
        != (ROOT / "deploy/install.yaml").read_text()
    )
    assert cli("manifests", "--image", 'a" b').exit_code == 2


def test_the_list_of_commands_cuts_no_description_short():
    assert "..." not in cli("--help").stdout.partition("Commands:")[2]


def test_completion():
    assert "_NGINX_INSTALLER_COMPLETE=zsh_complete" in cli("completion", "zsh").stdout


@pytest.mark.parametrize(("typed", "offered"), [(["st"], ["status", ":4"]), (["render", ""], [":0"])])
def test_kubectl_completes_the_plugin(typed, offered):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert run(tools.kubectl(), "__complete", "ngi", *typed, env=environment).stdout.split() == offered


def test_completion_loads_no_client_library():
    loaded = run(sys.executable, "-Ic", "import sys, nginx_installer.cli; print(*sys.modules)").stdout.split()
    assert {"click", "aiohttp", "kopf", "kubernetes"} & set(loaded) == {"click"}
