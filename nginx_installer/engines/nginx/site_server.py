"""Builds the server of one host from the features, in the order in which their steps run."""

from nginx_installer.engines.nginx import raw_guards, routes
from nginx_installer.engines.nginx.defaults import from_the_pod
from nginx_installer.engines.nginx.features import (
    allow_from,
    clean_urls,
    client,
    cors,
    detour,
    dotfiles,
    error_headers,
    error_pages,
    file_cache,
    folders,
    forward_auth,
    https_redirect,
    identity,
    maintenance,
    passwords,
    rate_limit,
    request_counts,
    separation,
    single_page,
    site_headers,
    stale,
)
from nginx_installer.engines.nginx.features.backends import Pools
from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.nginx.syntax import directive
from nginx_installer.engines.nginx.tree import Http, Server
from nginx_installer.engines.nginx.user_text import UserText
from nginx_installer.spec import hosts
from nginx_installer.spec.hosts import VirtualHost
from nginx_installer.spec.site import Site


def add_all(http: Http, site: Site, users: UserText, pools: Pools, preparation: Preparation) -> list[Server]:
    """Returns the top level's server, and then those of the hosts."""
    all_hosts = [raw_guards.with_locks_of_config(host, users) for host in hosts.virtual_hosts(site.spec)]
    servers: list[Server] = []
    for host in all_hosts:
        server = Server(directive("server"), http, host=host)
        users.fill(server, f"server{host.suffix}.conf")
        http.in_place.append(server)
        servers.append(server)
        _add_root(server, servers[0], preparation)
        _add_features(server, all_hosts, site, users, pools)
    return servers


def _add_root(server: Server, top: Server, preparation: Preparation) -> None:
    if users_root := top.in_effect("root"):
        server.content_root = users_root[0]
    elif preparation is Preparation.IN_PLACE:
        # Each configuration that a pod loads has its own links to the content, from in-place-switch.sh.
        # After a reload, old workers answer a few more requests, and must not put old guards on new files.
        server.root_suffix = "(?:-[0-9a-f]+)?"
        file_cache.choose_the_active_link(server)
    if server.host.folder:
        server.last.append(server.root_at(server.host.folder))
    elif not server.in_effect("root"):
        server.last.append(from_the_pod("web-root") if server.root_suffix else server.root_at(""))


def _add_features(
    server: Server, all_hosts: list[VirtualHost], site: Site, users: UserText, pools: Pools
) -> None:
    spec = site.spec
    request_counts.note_path(server, spec)
    routes.add(server, users, pools, spec)
    folders.add(server)
    clean_urls.add(server)
    single_page.add(server)
    site_headers.add(server, spec)

    # What answers ahead of the guards.
    if spec.hosts:
        client.refuse_two_names(server)
    https_redirect.add(server, spec)
    cors.add(server)
    maintenance.add(server, spec)

    error_headers.keep_route_headers(server, error_pages.add(server, all_hosts, spec))
    dotfiles.hide(server)
    separation.hide(server, all_hosts)

    # In a location, each of these puts its steps before those of the one above it.
    passwords.require(server)
    forward_auth.require(server, pools, site)
    rate_limit.add(server)
    allow_from.require(server)

    identity.pass_on(server, spec)
    stale.add(server)
    detour.skip_the_server(server)
