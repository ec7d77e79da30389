"""Entry point for `python operator.py` and `kopf run operator.py`."""

import os
import sys

if __name__ == "operator":
    # This file hides the standard module of the same name, so step aside and load that one.
    del sys.modules["operator"]
    search_path = sys.path[:]
    sys.path[:] = [os.path.dirname(os.__file__)]
    try:
        import operator  # noqa: F401
    finally:
        sys.path[:] = search_path
else:
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    from nginx_installer.cli import run

    if __name__ == "__main__":
        run.command()
    else:
        run.register_with_kopf_cli()
