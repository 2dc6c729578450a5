import ast
import re
from pathlib import Path

import pytest

from course_lib.testing import call, scripted

PAGE = Path(__file__).parents[2] / "docs" / "conversations.md"


@pytest.mark.anyio
async def test_the_examples_run_and_catch_a_regression(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "\n".join(re.findall(r"(?s)```python\n(.*?)```", PAGE.read_text(encoding="utf-8")))
    code, names = compile(source, PAGE.name, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {"__name__": "__main__"}
    renews = [call("renew", book="Emma"), "Done."]
    with scripted(*renews, *renews):
        await eval(code, names)
    assert names["turn"].variables == {"book": "Emma"} and names["outcomes"][0].right
    with scripted(*renews, "No."), pytest.raises(AssertionError):
        await eval(code, names)
