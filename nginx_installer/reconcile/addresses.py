"""Where a site can be reached."""

from nginx_installer.kube.kinds import Object


def main_service(live: list[Object]) -> Object | None:
    """Of a chart's Services, the most public one that looks like a web server's."""

    def rank(service: Object) -> tuple[bool, bool, bool]:
        spec = service["spec"]
        return bool(_port(service, "http", 80)), spec["type"] != "ClusterIP", spec.get("clusterIP") != "None"

    services = [obj for obj in live if obj["kind"] == "Service" and obj["spec"].get("ports")]
    return max(services, key=rank, default=None)


def of(service: Object) -> Object:
    port = _port(service, "http", 80) or service["spec"]["ports"][0]
    host = f"{service['metadata']['name']}.{service['metadata']['namespace']}.svc"
    found = {"url": f"http://{host}" + ("" if port["port"] == 80 else f":{port['port']}")}
    return found | ({"nodePort": port["nodePort"]} if "nodePort" in port else {})


def _port(service: Object, name: str, number: int) -> Object | None:
    ports = service["spec"]["ports"]
    return next((p for p in ports if p.get("name") == name), None) or next(
        (p for p in ports if p["port"] == number), None
    )
