"""Trials, promotions, canaries, changes in place, rollbacks and backups, among faults and under load."""

import itertools
import random

import pytest

from nginx_installer.engines.backup.saving import cron_job_name
from tests.backups import BACKUP, backup, says
from tests.harness.wait import until
from tests.load import no_request_lost
from tests.sites import (
    CANARY,
    EXPOSED,
    KIND,
    LABEL,
    canary_pods,
    conditions,
    expose,
    get,
    history,
    not_ready,
    page,
    pods,
    ready,
    secret,
    serves,
    site,
    trial_pods,
)
from tests.walks import walk

pytestmark = [pytest.mark.exclusive, pytest.mark.timeout(900)]

# A long walk goes in legs, and the site must come to serve its spec after each.
STEPS_OF_A_LEG = 30


class Shop:
    """A site whose changes are checked and approved, and the pages that its visitors may get."""

    def __init__(self, ns, ngi, dice):
        self.ns, self.ngi, self.dice = ns, ngi, dice
        self._serial = itertools.count()
        self.in_place, self.header = True, "first"
        self.text, self.is_sound = "fine at first", True
        self.approved = {self.text}
        self.port = expose(ns, **self._spec())["status"]["nodePort"]
        serves(ns, self.text)

    def _spec(self, directive="gzip"):
        checks = [{"path": "/", "bodyContains": "fine"}]
        canary = {"duration": "3s", "minRequests": 5}
        return {
            "rollout": {"inPlace": self.in_place, "promotion": "Manual", "checks": checks, "canary": canary},
            "content": page(self.text),
            "config": {"server": f"add_header X-Set {self.header}; {directive} on;"},
        }

    def edit(self, word="fine", directive="gzip"):
        self.text = f"{word} {next(self._serial)}"
        self.is_sound = (word, directive) == ("fine", "gzip")
        self.header = self.dice.choice([self.header, f"v{next(self._serial)}"])
        self.ns.apply(site(service=EXPOSED, **self._spec(directive)))

    def switch_the_way_out(self):
        self.in_place = not self.in_place
        self.edit()

    def promote(self):
        """Returns as soon as the approval is given, so that the next moves hit its rollout."""
        self.ngi("resume", "shop")
        if not self.is_sound or self.text in self.approved:
            self.edit()
        not_ready(self.ns, "AwaitingPromotion")
        self.approved.add(self.text)
        promotion = self.ngi("promote", "shop")
        assert promotion.exit_code == 0, promotion.output

    def wait_for_a_verdict(self):
        def has_one():
            resource = self.ns.get(KIND, "shop")
            found = conditions(resource)["Ready"]
            assert found["observedGeneration"] == resource["metadata"]["generation"]
            assert found["reason"] not in ("Progressing", "ApiError"), found
            return True

        until(has_one)

    def delete_one(self, objects):
        for obj in self.dice.sample(objects, min(1, len(objects))):
            self.ns.delete(obj["kind"], obj["metadata"]["name"])

    def start_a_backup(self):
        source = f"--from=cronjob/{cron_job_name('shop')}"
        job = ("create", "job", f"by-hand-{next(self._serial)}", source)
        until(lambda: self.ns.kubectl(*job, check=False).returncode == 0)

    def damage_the_backup(self):
        # Its Jobs go with the CronJob, and so would the evidence.
        assert not any(job["status"].get("failed") for job in self.ns.list("Job"))
        self.delete_one(self.ns.list("CronJob") + self.ns.list("ConfigMap", f"{LABEL}=shop.backup"))

    def comes_to_serve_its_spec(self):
        self.promote()
        ready(self.ns)
        until(lambda: len(pods(self.ns)) == 1 and not trial_pods(self.ns))
        serves(self.ns, self.text)
        assert get(self.ns).headers["X-Set"] == self.header


def test_a_random_walk_over_changes(ns, ngi, operator_outside, s3, pytestconfig):
    """It takes a quarter of `--walk-steps`, as each of its steps moves pods."""
    dice, (operator, proxy) = random.Random(pytestconfig.getoption("walk_seed")), operator_outside
    repository = s3.repository()
    ns.apply(secret("backup-login", repository.login))
    shop = Shop(ns, ngi, dice)
    ns.apply(backup(repository.spec))

    def while_watches_flow(move):
        return lambda: (proxy.flowing.set(), move())

    moves = {
        shop.edit: 4,
        lambda: shop.edit(word="wrong"): 2,
        lambda: shop.edit(directive="gzipp"): 2,
        shop.switch_the_way_out: 1,
        while_watches_flow(shop.promote): 5,
        while_watches_flow(shop.wait_for_a_verdict): 3,
        lambda: ngi("rollback", "shop"): 2,
        lambda: ngi("resume", "shop"): 2,
        while_watches_flow(shop.start_a_backup): 1,
        lambda: shop.delete_one(trial_pods(ns)): 1,
        lambda: shop.delete_one(canary_pods(ns) + ns.list("Deployment", CANARY)): 1,
        lambda: shop.delete_one(ns.list("ConfigMap", f"{LABEL}=shop")): 1,
        shop.damage_the_backup: 1,
    }
    steps = pytestconfig.getoption("walk_steps") // 4
    for taken in range(0, steps, STEPS_OF_A_LEG):
        with no_request_lost(ns.cluster.node_ip, shop.port) as load:
            shop.start_a_backup()
            walk(dice, operator, proxy, moves, min(STEPS_OF_A_LEG, steps - taken))
            shop.comes_to_serve_its_spec()
        assert load.bodies.keys() <= shop.approved
        verdicts = {each.get("canary", {}).get("result") for each in history(ns).values()}
        assert "Failed" not in verdicts and verdicts & {"Passed", "Unsure"}
        until(lambda: all(job["status"].get("succeeded") for job in ns.list("Job")))

    last_run = ngi("backup", "shop")
    assert "Saved and verified" in last_run.stdout, last_run.output
    status = says(ns, BACKUP, "BackedUp")["status"]
    assert status["snapshots"][0]["id"] in last_run.stdout
    assert {each["id"] for each in status["snapshots"]} <= set(repository.ids())
    assert "Traceback" not in operator.log()
