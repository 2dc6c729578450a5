import pytest

from course_lib import connect


@pytest.fixture
def anyio_backend():
    """With `pytest.mark.anyio`, this lets a test be an `async def`."""
    return "asyncio"


@pytest.fixture
def real_model():
    """The model in .env, for a test that records a cassette."""
    connect()
