"""The harness's ports, which several pytest runs draw at once."""

import subprocess
import sys

from tests.harness import ROOT
from tests.harness.network import free_port

# Two blind draws of this many would share about 16.
DRAWS = 400
DRAW = f"from tests.harness.network import free_port; print(*(free_port() for _ in range({DRAWS})))"


def test_another_process_gets_none_of_the_ports_that_are_not_bound_yet():
    ours = {free_port() for _ in range(DRAWS)}
    printed = subprocess.check_output([sys.executable, "-c", DRAW], cwd=ROOT, text=True)
    theirs = {int(port) for port in printed.split()}
    assert (len(ours), len(theirs), ours & theirs) == (DRAWS, DRAWS, set())
