"""Lesson 22 checks an MCP server on a stand-in, and says that the same code works on a real one."""

import json
import logging

import pytest
from mcp.server import MCPServer

from course_lib.courses.current import standard_course


@pytest.mark.anyio
async def test_the_solution_works_on_a_real_server(monkeypatch):
    monkeypatch.setattr(logging, "basicConfig", lambda **_: None)  # MCPServer would set up the whole process's logging.
    cells = json.loads(standard_course().lesson("22").solved_notebook.read_bytes())["cells"]
    namespace = {}
    exec(
        next(text for cell in cells if (text := "".join(cell["source"])).startswith("def add_repair_tools")), namespace
    )
    server, repairs = MCPServer("spoke"), {18: {"state": "waiting", "phone": "555 0142"}}
    namespace["add_repair_tools"](server, repairs)
    assert [tool.name for tool in await server.list_tools()] == ["repair_state", "cancel_repair"]
    assert (await server.call_tool("cancel_repair", {"ticket": 18})).content[0].text == "cancelled"
    assert repairs[18]["state"] == "cancelled"
