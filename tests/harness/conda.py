"""`python -m tests.harness.conda PREFIX SPEC...` installs conda-forge packages.

It is a process of its own because rattler's threads would outlive the download, and would stay in
whichever network namespace they began in.
"""

import asyncio
import os
import sys

import rattler

from . import cache


async def install(prefix: str, *specs: str) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache.folder("conda/index")),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache.folder("conda/packages"), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
    os._exit(0)  # Those threads must not race the interpreter's shutdown.
