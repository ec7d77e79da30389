"""Kubernetes' quantities, such as `500m` and `1Gi`."""

from decimal import Decimal

from kubernetes.utils.quantity import parse_quantity


def as_number(quantity: str | int) -> Decimal:
    return Decimal(parse_quantity(quantity))
