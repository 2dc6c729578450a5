import pytest


@pytest.fixture
def anyio_backend():
    """With `pytest.mark.anyio`, this lets a test be an `async def`."""
    return "asyncio"
