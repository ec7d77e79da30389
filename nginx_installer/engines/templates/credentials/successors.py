"""The Secrets that the spec has since named in place of those of a pinned revision.

Naming another Secret is a way to revoke a password too, and going back must not undo that. So our Secret
takes the pinned revision's entry from the successor, and the revision stays as it is.
"""

from collections.abc import Iterator

from nginx_installer.engines.templates.credentials.names import Credential, Purpose, passwords_by_route
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.spec.model import Spec, covers


def in_spec(spec: Spec, pin: Revision) -> dict[Credential, str]:
    """Returns the name of each successor."""
    today = passwords_by_route(spec)
    found = {}
    for file, name in pin.password_secrets.items():
        names = _on_its_routes(pin, file, today)
        # While the spec has a use for a Secret, the serving revision may need that one's own passwords.
        if len(names) == 1 and name not in today.values():
            found[Credential(Purpose.PASSWORDS, name)] = names[0]

    pinned = set(pin.certificate_sources.values())
    named = {each.secret_name for each in spec.tls.certificates} if spec.tls else set()
    if len(pinned) == len(named):
        # Tools that put a hash into a Secret's name keep its start, and so the order.
        for name, successor in zip(sorted(pinned - named), sorted(named - pinned), strict=True):
            found[Credential(Purpose.CERTIFICATE, name)] = successor
    return found


def lacking(spec: Spec, pin: Revision) -> Iterator[str]:
    """Names, as guards that a pin lacks, the passwords that it can't take from one successor."""
    today, followed = passwords_by_route(spec), in_spec(spec, pin)
    for file, name in pin.password_secrets.items():
        others = [each for each in _on_its_routes(pin, file, today) if each != name]
        if others and Credential(Purpose.PASSWORDS, name) not in followed:
            yield f"basicAuth with Secret {' and '.join(others)} in place of {name}"


def _on_its_routes(pin: Revision, file: str, today: dict[str, str]) -> list[str]:
    """Returns the Secrets that guard what one of the pin's password files did. `today` has them by route."""
    paths = [path for path, name in (pin.password_routes or {}).items() if name == file]
    around = [[prefix for prefix in today if covers(prefix, path)] for path in paths]
    names = {today[max(prefixes, key=len)] for prefixes in around if prefixes}
    if not names and pin.password_secrets[file] not in today.values():
        # The route has moved too, or the revision is too old to name its routes.
        names = {*today.values()} - {*pin.password_secrets.values()}
    return sorted(names)
