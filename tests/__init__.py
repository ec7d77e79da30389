import pytest

pytest.register_assert_rewrite("tests.load", "tests.sites", "tests.world")
