"""Evaluates a CRD's rules as the API server does for a resource that is being created."""

import functools
import ipaddress
import re
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext.ext_optional import ExtOptional

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.quantities import as_number


def holds(rule: Object, value: Any) -> bool:
    """`rule` is an entry of `x-kubernetes-validations`. One that fails to evaluate does not hold."""
    if "oldSelf" in rule["rule"] and not rule.get("optionalOldSelf"):
        # It applies only to an update.
        return True
    expression = _compiled(rule["rule"].replace("oldSelf", "optional.none()"))
    return expression.eval(data={"self": value}).value() is True


def matches(pattern: str, text: str) -> bool:
    """Searches with RE2, whose syntax a CRD's patterns have."""
    return holds({"rule": "self[0].matches(self[1])"}, [text, pattern])


@functools.cache
def _compiled(source: str) -> Any:
    return _environment().compile(source)


@functools.cache
def _environment() -> Any:
    """Declares those of Kubernetes' own functions that our rules call. A quantity is a plain number."""
    text, number, boolean = cel.Type.STRING, cel.Type.DOUBLE, cel.Type.BOOL
    overloads = {
        "isIP": cel.Overload("is_ip", boolean, [text], impl=_is_ip),
        "isCIDR": cel.Overload("is_cidr", boolean, [text], impl=_is_cidr),
        "quantity": cel.Overload("quantity", number, [text], impl=lambda size: float(as_number(size))),
        "isGreaterThan": cel.Overload(
            "greater", boolean, [number, number], is_member=True, impl=float.__gt__
        ),
    }
    functions = [cel.FunctionDecl(name, [overload]) for name, overload in overloads.items()]
    return cel.NewEnv(variables={"self": cel.Type.DYN}, functions=functions, extensions=[ExtOptional()])


def _is_ip(text: str) -> bool:
    """Kubernetes refuses a zone, and an IPv4 address that is mapped into IPv6."""
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    return address.version == 4 or not (address.scope_id or address.ipv4_mapped)


def _is_cidr(text: str) -> bool:
    address, _, bits = text.partition("/")
    most_bits = 128 if ":" in address else 32
    return _is_ip(address) and bool(re.fullmatch("0|[1-9][0-9]{0,2}", bits)) and int(bits) <= most_bits
