"""Where a site can be reached."""

from nginx_installer.kube.kinds import Object

_USUAL_PORTS = {"http": 80, "https": 443}


def main_service(live: list[Object]) -> Object | None:
    """Of a chart's Services, the most public one that looks like a web server's."""

    def rank(service: Object) -> tuple[bool, bool, bool]:
        spec = service["spec"]
        return bool(_port(service, "http", 80)), spec["type"] != "ClusterIP", spec.get("clusterIP") != "None"

    services = [obj for obj in live if obj["kind"] == "Service" and obj["spec"].get("ports")]
    return max(services, key=rank, default=None)


def of(service: Object) -> Object:
    ports = {"http": _port(service, "http", 80), "https": _port(service, "https", 443)}
    found: Object = {
        field: port["nodePort"]
        for field, port in (("nodePort", ports["http"]), ("httpsNodePort", ports["https"]))
        if port and "nodePort" in port
    }
    scheme = "https" if ports["https"] and not ports["http"] else "http"
    number = (ports[scheme] or service["spec"]["ports"][0])["port"]
    host = f"{service['metadata']['name']}.{service['metadata']['namespace']}.svc"
    return {"url": f"{scheme}://{host}" + ("" if number == _USUAL_PORTS[scheme] else f":{number}"), **found}


def _port(service: Object, name: str, number: int) -> Object | None:
    ports = service["spec"]["ports"]
    return next((p for p in ports if p.get("name") == name), None) or next(
        (p for p in ports if p["port"] == number), None
    )
