"""Log lines, each with the resource that it is about."""

import logging
from contextvars import ContextVar

resource: ContextVar[str] = ContextVar("resource", default="-")


def _add_resource(record: logging.LogRecord) -> bool:
    record.resource = resource.get()
    return True


def configure() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_add_resource)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s [%(resource)s] %(message)s"))
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.getLogger("kopf").setLevel(logging.WARNING)
