"""The `cassette` marker. pytest loads this for every project in the environment, so nothing else is imported early."""

import os
from collections.abc import Generator
from contextlib import ExitStack

import pytest

USAGE = 'Give the marker one path, as in @pytest.mark.cassette("wire/refund.jsonl").'
_OPEN_CASSETTE = pytest.StashKey[ExitStack]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "cassette(path): record the model's replies once, and replay them afterwards")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None]:
    """Open the cassette before the test's fixtures, so that their requests are in it too."""
    if not (marker := item.get_closest_marker("cassette")):
        return (yield)
    paths = [*marker.args, *marker.kwargs.values()]
    if len(paths) != 1 or not isinstance(paths[0], str | os.PathLike):
        pytest.fail(USAGE, pytrace=False)
    from course_lib.testing import cassette

    with ExitStack() as stack:
        stack.enter_context(cassette(item.config.rootpath / os.path.expanduser(paths[0])))
        yield
        item.stash[_OPEN_CASSETTE] = stack.pop_all()
        item.addfinalizer(item.stash[_OPEN_CASSETTE].close)  # In case the test is set up and never called.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    """Close the cassette with the test, so that a miss which was swallowed is that test's failure."""
    with item.stash.get(_OPEN_CASSETTE, ExitStack()):
        return (yield)
