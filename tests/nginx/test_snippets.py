"""Snippets as people paste them."""

import socket

from tests.harness import tools
from tests.harness.network import free_port
from tests.nginx.pod import Pod


def test_snippets_win_over_the_defaults(tmp_path):
    port, stream_port = free_port(), free_port()
    http = "gzip on;\nserver_tokens on;\nresolver 127.0.0.1;\nlog_format main $uri;\nkeepalive_time 9s;"
    server = f'listen {port};\nroot /tmp;\nlocation / {{ return 200 "mine"; }} # no line break after this'
    # The official nginx has this built in.
    module = f"load_module {tools.nginx().parents[1]}/lib/nginx/modules/ngx_stream_module.so;"
    config = {
        "main": module + "\nworker_processes 1;\nevents { worker_connections 99; }",
        "http": "\ufeff" + http.replace("\n", "\r\n"),  # as from Windows
        "server": server,
        "stream": f'server {{ listen 127.0.0.1:{stream_port}; return "streamed"; }}',
    }
    service = {"extraPorts": [{"name": "raw", "port": 53, "targetPort": stream_port}]}
    with Pod(tmp_path, {"config": config, "service": service}, port=port).running() as pod:
        response = pod.get("/")
        assert (response.text, response.headers["Server"].startswith("nginx/")) == ("mine", True)
        with socket.create_connection(("127.0.0.1", stream_port), timeout=10) as client:
            assert client.recv(100) == b"streamed"
