"""The user's Secrets of a modelled site, and ours as the operator's own `updated` keeps it."""

import functools
from datetime import UTC, datetime, timedelta

from nginx_installer.engines.templates.credentials import updating
from nginx_installer.engines.templates.credentials.names import Credential, Purpose
from nginx_installer.engines.templates.credentials.secret import Credentials
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import SECRET
from tests.certificates import Authority

STAFF, CERTIFICATE = Credential(Purpose.PASSWORDS, "staff"), Credential(Purpose.CERTIFICATE, "tls")


@functools.cache
def _issued(number, is_valid):
    starts_in = timedelta(days=-1 if is_valid else -40)
    return {key: text.encode() for key, text in Authority().issue("a", starts_in=starts_in).items()}


def start_of_time():
    return datetime.now(UTC).replace(microsecond=0)


class Secrets:
    def __init__(self):
        self.passwords = self.certificates = 0
        self.of_the_user = {}
        self.ours = {}
        self.change_the_password()
        self.renew_the_certificate(is_valid=True)

    def change_the_password(self):
        self.passwords += 1
        self.last_password = b"ann:{PLAIN}%d" % self.passwords
        self.of_the_user[SECRET, "staff"] = {"auth": self.last_password}

    def renew_the_certificate(self, is_valid):
        self.certificates += 1
        self.of_the_user[SECRET, "tls"] = _issued(self.certificates % 3, is_valid)

    def delete(self, name):
        self.of_the_user[SECRET, name] = None

    def refresh(self, now):
        """As each pass begins. Nothing but our Secret's data is kept."""
        fields = dict.fromkeys((STAFF, CERTIFICATE), "spec")
        update = updating.updated(Credentials.from_data(self.ours), fields, Inputs(self.of_the_user), now)
        self.ours = update.credentials.as_data()
        return update.credentials

    @property
    def mounted_passwords(self):
        return self.ours[STAFF.key("auth")]
