"""Log lines, each with the resource that it is about."""

import logging
from contextvars import ContextVar

from pythonjsonlogger.json import JsonFormatter

resource: ContextVar[str] = ContextVar("resource", default="-")


def _add_resource(record: logging.LogRecord) -> bool:
    record.resource = resource.get()
    return True


def configure(log_format: str) -> None:
    formatter = logging.Formatter("%(asctime)s %(levelname)s [%(resource)s] %(message)s")
    if log_format == "json":
        fields = ["levelname", "resource", "message"]
        formatter = JsonFormatter(fields, rename_fields={"levelname": "level"}, timestamp="time")
    handler = logging.StreamHandler()
    handler.addFilter(_add_resource)
    handler.setFormatter(formatter)
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("kopf").setLevel(logging.WARNING)
