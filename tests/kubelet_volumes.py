"""What a kubelet puts into a volume of ConfigMaps and Secrets."""


def files_in(volume, stored):
    """Returns the files by path, or None unless `stored` has the data of the volume's objects, by name."""
    files = None
    for each in volume.get("projected", {}).get("sources", [volume]):
        source = each.get("configMap") or each.get("secret") or {}
        data = stored.get(source.get("name") or source.get("secretName"))
        if data is None:
            return None
        keys = {item["path"]: item["key"] for item in source.get("items", [])} or {key: key for key in data}
        present = {path: key for path, key in keys.items() if key in data or not source.get("optional")}
        files = (files or {}) | {path: data[key] for path, key in present.items()}
    return files
