"""Configuration as people paste it."""

from tests.harness.wait import until
from tests.sites import config_map, expose, get, page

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
