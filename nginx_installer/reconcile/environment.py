"""What all passes share."""

from collections.abc import Callable, Sequence

from nginx_installer.clients.helm.charts import Charts
from nginx_installer.clients.helm.program import Program
from nginx_installer.engines import child_kinds
from nginx_installer.kube import kinds
from nginx_installer.kube.api import Api
from nginx_installer.kube.cache import Cache
from nginx_installer.kube.discovery import WatchedKinds
from nginx_installer.kube.kinds import Ref
from nginx_installer.kube.references import References
from nginx_installer.reconcile.executors import Executors
from nginx_installer.reconcile.following import Lookups
from nginx_installer.reconcile.ingress_hosts import IngressHosts
from nginx_installer.reconcile.site_followers import SiteFollowers
from nginx_installer.reconcile.turns import Turns
from nginx_installer.waits import Waits


class Environment:
    def __init__(
        self,
        api: Api,
        cache: Cache,
        wake: Callable[[Ref], None],
        allowed_chart_sources: Sequence[str] = (),
        updates_at_once: int = 1,
        allowed_git_hosts: Sequence[str] = (),
    ) -> None:
        self.api = api
        self.cache = cache
        self.wake = wake
        self.allowed_chart_sources = allowed_chart_sources
        self.watched = WatchedKinds(child_kinds.BUILT_IN + kinds.RELEASE_ONLY)
        self.references = References(api, wake)
        self.site_followers = SiteFollowers(wake)
        self.ingress_hosts = IngressHosts()
        self.executors = Executors()
        self.turns = Turns(updates_at_once, wake)
        self.helm = Program(lambda: api.connection.may_write())
        self.charts = Charts(self.helm)
        self.git_lookups = Lookups(wake, allowed_git_hosts)
        self.user_ids_assigned = False
        # The label selector by which this operator picks its resources.
        self.selector = ""
        self.waits = Waits()
        # `diff` has only one pass, and writes nothing.
        self.is_dry_run = False
        self._user: str | None = None

    async def discover(self) -> None:
        self.user_ids_assigned = await self.api.get_path("/apis/security.openshift.io") is not None

    async def own_namespace(self) -> str | None:
        """That of the ServiceAccount that the operator runs as."""
        if self._user is None:
            review = await self.api.create(kinds.SELF_REVIEW, {"metadata": {}})
            self._user = str(review["status"]["userInfo"]["username"])
        return self._user.split(":")[2] if self._user.startswith("system:serviceaccount:") else None
