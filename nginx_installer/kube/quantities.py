"""Kubernetes' quantities, such as `500m` and `1Gi`."""

from kubernetes.utils.quantity import parse_quantity


def are_equal(one: str | int, other: str | int) -> bool:
    return bool(parse_quantity(one) == parse_quantity(other))


def size_in_bytes(size: str | int) -> int:
    return int(parse_quantity(size))
