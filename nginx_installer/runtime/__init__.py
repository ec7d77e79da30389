"""The process: kopf handlers, the work queue and health."""
