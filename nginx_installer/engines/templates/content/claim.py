"""`content.persistentVolumeClaim`."""

from typing import Self

from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.templates.content.source import AT_WEB_ROOT, VOLUME, PodParts, Source
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.spec.model import Spec
from nginx_installer.spec.site import Site


class Claim(Source, frozen=True):
    name: str
    sub_path: str = ""

    @classmethod
    def from_spec(cls, spec: Spec) -> Self | None:
        claim = spec.content.persistent_volume_claim
        return cls(claim.claim_name, claim.sub_path or "") if claim else None

    def pod_parts(self, site: Site, inputs: Inputs, may_swap: bool) -> PodParts:
        volume = {"name": VOLUME, "persistentVolumeClaim": {"claimName": self.name}}
        mount = AT_WEB_ROOT | ({"subPath": self.sub_path} if self.sub_path else {})
        return PodParts(self, Preparation.LINKS_ONLY, [volume], [mount])
