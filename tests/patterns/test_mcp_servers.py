"""An agent's MCP servers are connected and closed for it. The server is a real process; replies are scripted."""

import asyncio
import json
import os
import subprocess
import sys

import httpx2
import psutil
import pytest
from agents import Agent
from agents.mcp import MCPServerStdio

from course_lib.apps.service import create_app
from course_lib.patterns import AgentConversation, MemoryStore
from course_lib.testing import call, scripted

pytestmark = pytest.mark.anyio
SERVER = """
import os
from mcp.server import MCPServer

server = MCPServer("test")

@server.tool()
def pid() -> str:
    return str(os.getpid())

@server.tool()
def charge(amount: int) -> str:
    raise OSError(f"Cannot charge {amount}.")

server.run()
"""


def server(command=sys.executable):
    approval = {"charge": "always", "pid": "never"}
    params = {"command": command, "args": ["-c", SERVER]}
    return MCPServerStdio(params, name="till", client_session_timeout_seconds=120, require_approval=approval)


def pid_in(script):
    return int(script.requests[-1]["messages"][-1]["content"][0]["text"])


async def test_a_turn_connects_and_closes_a_server_and_a_failed_call_is_stored_as_failed():
    till = Agent(name="Till", mcp_servers=[server()])
    chat = AgentConversation(Agent(name="Front", tools=[till.as_tool("till", "Ask the till.")]))
    with scripted(call("till", input="Charge"), call("charge", amount=5), then="Charged!"):
        card = (await chat.send("Charge")).pending
        turn = await chat.resolve(card.id, True, {"amount": 6})
    assert turn.notes[0].startswith("charge was confirmed (amount: 6), but it failed")
    assert till.mcp_servers[0].session is None


async def test_a_server_that_was_connected_by_hand_is_left_open():
    async with server() as mine:
        with scripted(call("pid"), "Here.") as script:
            await AgentConversation(Agent(name="Till", mcp_servers=[mine])).send("Who?")
        assert mine.session is not None and psutil.pid_exists(pid_in(script))


async def served(app):
    web = httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://localhost")
    with scripted(call("pid"), "Here.") as script:
        id = (await web.post("/conversations")).json()["id"]
        response = await web.post(f"/conversations/{id}/messages", json={"text": "Who?"})
    return pid_in(script) if response.is_success else response


async def test_a_service_keeps_a_shared_server_starts_it_again_if_it_dies_and_closes_it():
    agent = Agent(name="Till", mcp_servers=[server()])
    app = create_app(lambda store, id: AgentConversation(agent, store=store, id=id), MemoryStore())
    async with app.router.lifespan_context(app):
        (first,) = {*await asyncio.gather(served(app), served(app)), await served(app)}
        psutil.Process(first).kill()
        while psutil.pid_exists(first):
            await asyncio.sleep(0.01)
        second = await served(app)
        assert second != first and psutil.pid_exists(second)
    assert not psutil.pid_exists(second)


@pytest.mark.parametrize("command", [sys.executable, "no-such-program"])
async def test_a_server_that_is_made_for_each_conversation_closes_with_its_turn(command, caplog):
    def factory(store, id):
        return AgentConversation(Agent(name="Till", mcp_servers=[server(command)]), store=store, id=id)

    answer = await served(create_app(factory, MemoryStore()))
    if command == sys.executable:
        assert not psutil.pid_exists(answer)
    else:
        assert answer.status_code == 503 and "tools could not be reached" in answer.text and "till" in caplog.text


def test_course_chat_keeps_one_server_for_the_whole_chat(model, tmp_path):
    lines = ["import sys", "from agents import Agent", "from agents.mcp import MCPServerStdio"]
    noting = "import os; print(os.getpid(), file=open('started', 'a'), flush=True)"
    params = f"{{'command': sys.executable, 'args': ['-c', {noting + SERVER!r}]}}"
    lines += [f"server = MCPServerStdio({params}, client_session_timeout_seconds=120)"]
    lines += ["agent = Agent(name='Till', mcp_servers=[server])"]
    (tmp_path / "till.py").write_text("\n".join(lines))
    settings = f"COURSE_BASE_URL=http://127.0.0.1:{model.server_port}/v1\nCOURSE_MODEL=m\nCOURSE_API_KEY={model.key}"
    (tmp_path / ".env").write_text(settings)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("COURSE_")}
    command = [sys.executable, "-m", "course_kit", "chat", "till:agent", "--json"]
    said = subprocess.run(
        command, input="call pid {}\n" * 2, cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert [json.loads(line)["calls"] for line in said.stdout.splitlines()] == [[{"name": "pid", "arguments": {}}]] * 2
    (pid,) = (tmp_path / "started").read_text().split()
    assert not psutil.pid_exists(int(pid))
