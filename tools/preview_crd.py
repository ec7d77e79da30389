"""The CRD of NginxPreview. Its content and its status have the schemas of a site's."""

import copy
from typing import Any

from nginx_installer.kube.kinds import PREVIEW
from nginx_installer.spec.model import SOURCES

Object = dict[str, Any]

_SHARED_STATUS = ("observedGeneration", "conditions", "attention", "url")
_SHARED_COLUMNS = ("Ready", "Reason", "Attention", "URL")


def from_that_of_sites(site_crd: Object) -> Object:
    crd = copy.deepcopy(site_crd)
    crd["metadata"]["name"] = f"{PREVIEW.plural}.{PREVIEW.group}"
    crd["spec"]["names"] = {
        "kind": PREVIEW.name,
        "listKind": f"{PREVIEW.name}List",
        "plural": PREVIEW.plural,
        "singular": PREVIEW.name.lower(),
        "shortNames": ["ngp"],
    }
    (version,) = crd["spec"]["versions"]
    version["subresources"] = {"status": {}}
    columns = {each["name"]: each for each in version["additionalPrinterColumns"]}
    version["additionalPrinterColumns"] = [
        {"name": "Site", "type": "string", "jsonPath": ".spec.site"},
        *(columns[name] for name in _SHARED_COLUMNS),
        {"name": "Expires", "type": "string", "jsonPath": ".spec.expires"},
        columns["Age"],
        columns["Message"],
    ]
    schema = version["schema"]["openAPIV3Schema"]
    schema["description"] = "Runs a site's current spec with other content, under a host of its own."
    schema["required"] = ["spec"]
    top = schema["properties"]
    top["spec"] = _spec(top["spec"]["properties"])
    top["status"]["properties"] = {name: top["status"]["properties"][name] for name in _SHARED_STATUS}
    return crd


def _spec(of_site: Object) -> Object:
    sources = {name: of_site["content"]["properties"][name] for name in SOURCES}
    given = ", ".join(f"has(self.{name})" for name in SOURCES)
    object_name = of_site["previews"]["properties"]["tlsSecretName"]
    return {
        "description": "The preview that should run. It makes and owns an NginxInstaller of its own name.",
        "type": "object",
        "required": ["site", "content"],
        "properties": {
            "site": object_name
            | {
                "description": "The NginxInstaller in this namespace whose spec it copies.",
                "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "can't be changed"}],
            },
            "label": {
                "description": "What comes before the site's `previews.domain`. Defaults to its name.",
                "type": "string",
                "maxLength": 63,
                "pattern": "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$",
            },
            "content": {
                "description": "One source, in place of the site's.",
                "type": "object",
                "properties": sources,
                "x-kubernetes-validations": [
                    {
                        "rule": f"[{given}].filter(given, given).size() == 1",
                        "message": f"needs exactly one of {', '.join(SOURCES)}",
                    }
                ],
            },
            "expires": {
                "description": "When the operator deletes it. Left out, never.",
                "type": "string",
                "format": "date-time",
            },
        },
    }
