import pytest

from loopcost.settings import Settings


@pytest.fixture(params=["folder", "bucket"])
def store(request):
    """Every test of a store runs on both kinds."""
    request.getfixturevalue(request.param)
    return Settings.from_environment().store()
