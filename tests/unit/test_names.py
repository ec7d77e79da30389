import hashlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nginx_installer.spec.names import child_name

RESOURCE_NAMES = st.from_regex(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?", fullmatch=True)


@pytest.mark.parametrize("name", ["shop", "no", "www-example-com", "a" * 53])
def test_a_plain_name_is_kept(name):
    assert child_name(name) == name


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        ("www.example.com", "www-example-com"),
        ("404", "n404"),
        ("a" * 54, "a" * 42),
        ("a" * 41 + ".b" * 9, "a" * 41),
    ],
)
def test_another_name_is_cleaned_and_hashed(name, prefix):
    assert child_name(name) == f"{prefix}-{hashlib.sha256(name.encode()).hexdigest()[:10]}"


@settings(derandomize=True, deadline=None)
@given(RESOURCE_NAMES)
def test_every_name_suits_a_service_and_a_release(name):
    assert re.fullmatch(r"[a-z]([-a-z0-9]{0,51}[a-z0-9])?", child_name(name))
