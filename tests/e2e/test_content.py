"""What is served, from each source, and how."""

import base64

from tests.harness.wait import until
from tests.sites import KIND, conditions, config_map, expose, get, pods, ready, run_in_pod, uid

TEMPLATE_LIKE = "<p>{{ name }} costs $5 {% raw %}</p>\r\n"


def test_inline_files_from_a_good_nginx(ns):
    files = {
        "index.html": TEMPLATE_LIKE,
        "docs/été 2026.txt": "안녕하세요 🙂",
        "docs/index.html": "docs",
        "app.mjs": "export {};" * 100,
        "healthz": "mine",
        ".env": "private",
        "docs/.git/config": "private",
        ".well-known/security.txt": "public",
    }
    expose(
        ns,
        content={"files": files},
        resources={"limits": {"cpu": "2500m"}, "requests": {"cpu": "10m"}},
        routes=[{"path": "/docs"}],
    )
    for path, text in files.items():
        response = get(ns, f"/{path}")
        assert response.status_code == 404 if text == "private" else response.content == text.encode(), path
    assert get(ns, "/..data/index.html").status_code == 404
    assert run_in_pod(ns, "cat /proc/[0-9]*/cmdline").count("worker process") == 3
    until(lambda: "GET /app.mjs" in ns.kubectl("logs", "deployment/shop").stdout)


def test_a_config_map_with_binary_data_rolls_only_when_its_data_changes(ns):
    logo = bytes(range(256))
    source = config_map("site", {"page": "one", "unused": "a"})
    ns.apply({**source, "binaryData": {"logo": base64.b64encode(logo).decode()}})
    items = [{"key": "page", "path": "index.html"}, {"key": "logo", "path": "img/logo.png"}]
    before = expose(ns, content={"configMap": {"name": "site", "items": items}})["status"]["revision"]
    assert (get(ns).text, get(ns, "/img/logo.png").content, get(ns, "/unused").status_code) == (
        "one",
        logo,
        404,
    )

    (pod,) = pods(ns)
    ns.patch("ConfigMap", "site", {"metadata": {"labels": {"a": "b"}}, "data": {"unused": "b"}})
    ns.patch(KIND, "shop", {"spec": {"replicas": 2}})
    assert ready(ns)["status"]["revision"] == before
    assert uid(pod) in map(uid, pods(ns))


def test_another_image(ns):
    ns.cluster.load_variant(image := f"localhost/{ns.name}:1", {"/$(HOME) site/sub/index.html": b"copied"})
    expose(ns, content={"image": {"reference": image, "path": "/$(HOME) site"}})
    assert get(ns, "/sub/").text == "copied"


def test_a_claim(ns):
    ns.patch("Namespace", ns.name, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": None}}})
    access = {"accessModes": ["ReadWriteOnce"], "storageClassName": ns.name}
    on_node = {
        "hostPath": {"path": f"/run/{ns.name}", "type": "DirectoryOrCreate"},
        "capacity": {"storage": "1Mi"},
    }
    claim = {**access, "volumeName": ns.name, "resources": {"requests": {"storage": "1Mi"}}}
    write = {
        "name": "write",
        "image": "nginx:stable-alpine",
        "volumeMounts": [{"name": "v", "mountPath": "/v"}],
    }
    write["command"] = ["sh", "-c", "mkdir /v/public && printf stored >/v/public/index.html"]
    volumes = [{"name": "v", "persistentVolumeClaim": {"claimName": ns.name}}]
    writer = {"containers": [write], "volumes": volumes, "restartPolicy": "Never"}
    for kind, spec in (
        ("PersistentVolume", access | on_node),
        ("PersistentVolumeClaim", claim),
        ("Pod", writer),
    ):
        ns.apply({"apiVersion": "v1", "kind": kind, "metadata": {"name": ns.name}, "spec": spec})
    until(lambda: ns.get("Pod", ns.name)["status"]["phase"] == "Succeeded")
    expose(ns, content={"persistentVolumeClaim": {"claimName": ns.name, "subPath": "public"}})
    assert get(ns).text == "stored"

    write["command"] = ["rm", "/v/public/index.html"]
    ns.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "empty-it"}, "spec": writer})
    until(lambda: ns.get("Pod", "empty-it")["status"]["phase"] == "Succeeded")
    ns.delete("Pod", pods(ns)[0]["metadata"]["name"])
    until(lambda: "has no files" in conditions(ns.get(KIND, "shop")).get("Degraded", {}).get("message", ""))
