"""Stand-ins for public images, so that the local cluster needs no registry."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import archive, cache, tools
from .archive import Files, Folder, Link
from .shell import run

PAUSE = "localhost/pause:1"
NGINX = "docker.io/library/nginx:stable-alpine"
GIT = "docker.io/alpine/git:v2.49.1"
PYTHON = "docker.io/library/python:3.13-slim"
PHP = "docker.io/library/php:8.4-fpm-alpine"
OAUTH2_PROXY = "quay.io/oauth2-proxy/oauth2-proxy:v7.15.3"
RESTIC = "docker.io/restic/restic:0.18.1"
POSTGRES = "docker.io/library/postgres:17"

ACCOUNTS = {"root": 0, "nginx": 101, "nobody": 65534}
# The stream module is built into the official nginx. Here it is loaded by -g, of which only one counts.
LAUNCHER = b"""#!/bin/sh
global="load_module /usr/libexec/ngx_stream_module.so;"
for word; do
    shift
    if [ "$last" = -g ]; then global="$global $word"; elif [ "$word" != -g ]; then set -- "$@" "$word"; fi
    last=$word
done
exec /usr/libexec/nginx -p / -e stderr -c /etc/nginx/nginx.conf -g "$global" "$@"
"""
# conda-forge's nginx has other paths compiled in. The launcher and the links restore the official ones.
NGINX_FILES: Files = {
    "/usr/sbin/nginx": LAUNCHER,
    "/var/tmp/nginx": Link("/var/cache/nginx"),
    "/var/cache/nginx": Folder(),
    "/run/nginx": Folder(),
    # A volume at /var/run therefore lands on /run.
    "/var/run": Link("../run"),
    "/var/log/nginx/access.log": Link("/dev/stdout"),
    "/var/log/nginx/error.log": Link("/dev/stderr"),
    "/etc/nginx/nginx.conf": b"user nginx;\nevents {}\nhttp { include mime.types; include conf.d/*.conf; }\n",
    "/etc/nginx/conf.d/default.conf": b"server { listen 80; root /usr/share/nginx/html; }\n",
    "/usr/share/nginx/html/index.html": b"<h1>Welcome to nginx!</h1>\n",
}
# As `git lfs install --system` leaves it.
LFS_FILTER = b"""[filter "lfs"]
    clean = git-lfs clean -- %f
    smudge = git-lfs smudge -- %f
    process = git-lfs filter-process
    required = true
"""
PHP_POOL = b"""[global]
error_log = /proc/self/fd/2
daemonize = no
[www]
listen = 9000
pm = static
pm.max_children = 2
"""


def pause() -> Path:
    return _image(PAUSE, dict, Cmd=["sleep", "2147483647"])


def nginx(program: Path | None = None) -> Path:
    """`program` is a conda-forge nginx other than the usual one."""
    program = program or tools.nginx()

    def files() -> Files:
        shipped = program.parents[1] / "etc/nginx"
        includes = [shipped / "mime.types", *shipped.glob("*_params")]
        return {
            **NGINX_FILES,
            **_libraries(program),
            **{f"/etc/nginx/{path.name}": path for path in includes},
            "/usr/libexec/nginx": program,
            "/usr/libexec/ngx_stream_module.so": next(program.parents[1].glob("lib/**/ngx_stream_module.so")),
        }

    return _image(NGINX, files, program, Cmd=["nginx", "-g", "daemon off;"], StopSignal="SIGQUIT")


def debian_shell() -> Files:
    """A layer that makes `sh` dash and `awk` mawk, as in the Debian variant of the official nginx."""
    root = tools.debian("debian-shell", "dash", "mawk") / "root"
    dash, mawk = (next(root.glob(f"**/bin/{name}")) for name in ("dash", "mawk"))
    return {**_libraries(dash, root), **_libraries(mawk, root), "/bin/sh": dash, "/bin/awk": mawk}


def git() -> Path:
    def files() -> Files:
        root = tools.git_image_root()
        names = ("usr/bin/git", "usr/bin/git-lfs", "usr/bin/ssh", "usr/lib/git-core/git-remote-http")
        return {
            **{path: library for name in names for path, library in _libraries(root / name, root).items()},
            **{f"/{name}": root / name for name in names},
            "/usr/lib/git-core/git-remote-https": Link("git-remote-http"),
            "/usr/share/git-core/templates": Folder(),
            "/etc/gitconfig": LFS_FILTER,
        }

    return _image(GIT, files, Entrypoint=["git"])


def php() -> Path:
    def files() -> Files:
        root = tools.debian("php", "php-fpm") / "root"
        program = next(root.glob("usr/sbin/php-fpm*"))
        return {**_libraries(program, root), "/usr/sbin/php-fpm": program, "/etc/php-fpm.conf": PHP_POOL}

    return _image(PHP, files, Cmd=["php-fpm", "--fpm-config", "/etc/php-fpm.conf"], StopSignal="SIGQUIT")


def restic() -> Path:
    def files() -> Files:
        folder = tools.restic()
        return {
            **_libraries(folder / "jq"),
            **{f"/usr/bin/{name}": folder / name for name in ("restic", "jq")},
        }

    return _image(RESTIC, files, Entrypoint=["/usr/bin/restic"])


def postgres() -> Path:
    def files() -> Files:
        prefix = tools.postgres()
        programs = [prefix / "bin" / name for name in ("postgres", "initdb", "psql", "pg_dump", "pg_restore")]
        modules = [prefix / "lib" / name for name in ("plpgsql.so", "dict_snowball.so")]
        shared = [*prefix.glob("share/*.bki"), *prefix.glob("share/*.sql"), *prefix.glob("share/*.sample")]
        shared += [
            prefix / "share" / name
            for name in ("sql_features.txt", "extension", "timezonesets", "tsearch_data")
        ]
        return {
            **{path: library for each in programs for path, library in _libraries(each).items()},
            # conda writes the prefix into the programs.
            **{str(path): path for path in [*programs, *modules, *shared, prefix / "share/zoneinfo"]},
            **{f"/usr/bin/{path.name}": Link(str(path)) for path in programs},
        }

    return _image(POSTGRES, files, Cmd=["postgres"])


def of_program(name: str, program: Path) -> Path:
    """An image whose entry point is this program."""

    def files() -> Files:
        is_static = run("ldd", program, check=False).returncode
        return {**({} if is_static else _libraries(program)), "/usr/bin/program": program}

    return _image(name, files, program, Entrypoint=["/usr/bin/program"])


def python_prefix() -> Path:
    return tools.conda("python", "python=3.13", "pip")


def python() -> Path:
    def files() -> Files:
        prefix = python_prefix()
        libc = _libraries(prefix / "bin/python")["/usr/lib/libc.so.6"]
        # Wheels may link to any part of the C library.
        parts = ("libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1", "libutil.so.1")
        wanted = [*prefix.glob("lib/*.so*"), prefix / "lib/python3.13", prefix / "bin/python3.13"]
        return {
            **{f"/usr/lib/{name}": libc.with_name(name) for name in parts},
            **{
                f"/usr/local/{path.relative_to(prefix)}": Link(str(path.readlink()))
                if path.is_symlink()
                else path
                for path in wanted
                if not path.name.startswith(("libpython", "libtcl", "libtk"))
            },
            "/usr/local/bin/python": Link("python3.13"),
            "/usr/local/bin/python3": Link("python3.13"),
            "/usr/local/bin/pip": b'#!/bin/sh\nexec /usr/local/bin/python -m pip "$@"\n',
            "/usr/bin/env": Link("/bin/busybox"),
        }

    return _image(PYTHON, files, Cmd=["python3"])


def _image(name: str, files: Callable[[], Files], *inputs: object, **settings: Any) -> Path:
    def fill(folder: Path) -> None:
        path = "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"
        layers = [archive.layer({**_base(), **files()})]
        archive.write(folder / "image.tar", name, layers, {"Env": [path], **settings})

    recipe = [Path(source).read_text() for source in (__file__, archive.__file__)]
    return cache.entry("image", (name, inputs, recipe), fill) / "image.tar"


def _base() -> Files:
    """busybox, the C library and a few accounts."""
    busybox = next(tools.runtime().glob("root/**/bin/busybox"))
    return {
        **{f"/bin/{name}": Link("busybox") for name in run(busybox, "--list").stdout.split()},
        **_libraries(busybox),
        "/bin/busybox": busybox,
        "/tmp": Folder(0o1777),
        "/etc/passwd": "".join(f"{name}:x:{n}:{n}::/:/bin/sh\n" for name, n in ACCOUNTS.items()).encode(),
        "/etc/group": "".join(f"{name}:x:{n}:\n" for name, n in ACCOUNTS.items()).encode(),
    }


def _libraries(program: Path, root: Path | None = None) -> dict[str, Path]:
    """`root` holds unpacked packages, with the libraries that the machine lacks."""
    search = {"LD_LIBRARY_PATH": ":".join(map(str, root.glob("**/*-linux-gnu")))} if root else {}
    paths = [
        Path(found)
        for found in re.findall(r"(/.+) \(0x", run("ldd", program, env={**os.environ, **search}).stdout)
    ]
    # The loader must be where the program names it. It finds the rest in /usr/lib.
    return {str(path) if path.name.startswith("ld-") else f"/usr/lib/{path.name}": path for path in paths}
