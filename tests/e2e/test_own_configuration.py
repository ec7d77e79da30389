"""Configuration as people paste it."""

import socket

from tests.harness.wait import until
from tests.sites import EXPOSED, config_map, expose, get, install, page

OWN = {"configMaps": [{"name": "own"}]}

STOCK_FILE = """\
user  nginx;
daemon off;
error_log  /var/log/nginx/error.log notice;
pid        /run/elsewhere/nginx.pid;
events { worker_connections  1024; }
http {
    include       mime.types;
    client_body_temp_path /var/lib/nginx/body;
    access_log  /var/log/nginx/site/access.log;
    include common.conf;
    include /etc/nginx/conf.d/*.conf;
}
"""


def from_windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")


def test_snippets_win_over_the_defaults(ns):
    config = {
        "main": "worker_processes 1;\nevents { worker_connections 99; }",
        "http": from_windows(
            "gzip on;\nserver_tokens on;\nresolver 127.0.0.1;\nlog_format main $uri;\nkeepalive_time 9s;"
        ),
        "server": 'listen 80;\nroot /tmp;\nlocation / { return 200 "mine"; } # no line break after this',
        "stream": 'server { listen 5353; return "streamed"; }',
    }
    service = {**EXPOSED, "extraPorts": [{"name": "raw", "port": 53, "targetPort": 5353}]}
    install(ns, config=config, service=service)
    response = get(ns)
    assert (response.text, response.headers["Server"].startswith("nginx/")) == ("mine", True)
    port = ns.get("Service", "shop")["spec"]["ports"][1]["nodePort"]
    with socket.create_connection((ns.cluster.node_ip, port), timeout=10) as client:
        assert client.recv(100) == b"streamed"


def test_server_files_with_a_template_and_a_part(ns):
    server = """\
gzip off;
server {
    listen 80;
    access_log /var/log/nginx/access.log main;
    include part.inc;
    location / { return 200 "${HOSTNAME} $request_method"; }
}
"""
    files = {"site.conf.template": from_windows(server), "part.inc": from_windows("add_header X-Part yes;\n")}
    ns.apply(config_map("own", files))
    expose(ns, config=OWN)
    response = get(ns, "/logged")
    assert (response.text, response.headers["X-Part"]) == (
        f"{ns.list('Pod')[0]['metadata']['name']} GET",
        "yes",
    )
    until(lambda: "GET /logged" in ns.kubectl("logs", "deployment/shop").stdout)


def test_a_whole_file(ns):
    files = {
        "nginx.conf": from_windows(STOCK_FILE),
        "common.conf": "server_tokens off;",
        "site.conf": "server { listen 80; root /usr/share/nginx/html; }",
    }
    ns.apply(config_map("own", files))
    expose(ns, config=OWN, content=page("whole"))
    assert (get(ns).text, get(ns).headers["Server"]) == ("whole", "nginx")


def test_an_images_own_configuration(ns):
    baked = {"/etc/nginx/conf.d/default.conf": b'server { listen 8080; return 200 "baked"; }'}
    ns.cluster.load_variant(image := f"localhost/{ns.name}:1", baked)
    expose(ns, image=image, config={"fromImage": True, "port": 8080})
    assert get(ns).text == "baked"
