"""The template engine: a pure function from a site to its objects."""

from nginx_installer.engines.jinja import render_object, render_text
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import digest
from nginx_installer.spec import names
from nginx_installer.spec.site import Site


def render(site: Site) -> list[Object]:
    files = {"nginx.conf": render_text("nginx.conf.j2")}
    values = {
        "name": site.name,
        "namespace": site.namespace,
        "spec": site.spec,
        "labels": names.common_labels(site.name),
        "selector": names.selector_labels(site.name),
        "config_name": f"{site.name}-{digest(files)[: names.HASH_DIGITS]}",
        "files": files,
    }
    config = render_object("configmap.yaml.j2", **{**values, "name": values["config_name"]}, immutable=True)
    return [config, *(render_object(f"{kind}.yaml.j2", **values) for kind in ("service", "deployment"))]
