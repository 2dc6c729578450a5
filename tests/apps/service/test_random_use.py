"""Random sequences of all that a user and a model can do, through two workers. The replies are scripted."""

import asyncio
from collections import Counter
from dataclasses import dataclass

from agents import Agent, RunContextWrapper, function_tool
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from course_lib.patterns import AgentConversation, MemoryStore, background
from course_lib.testing import call, scripted
from tests.apps.service.clients import DOWN, client_of, start

STEP = st.fixed_dictionaries(
    {
        "act": st.sampled_from(["send", "send", "approve", "approve", "edit", "decline", "resend", "reopen"]),
        "model": st.sampled_from(["asks", "asks", "asks twice", "talks", "fails"]),
        "stop": st.sampled_from([None, None, None, "at the tool", "at the model"]),
        "tool_raises": st.booleans(),
        "worker": st.integers(0, 1),
    }
)


@dataclass
class Account:
    spent: int = 0


class World:
    """A service, and what really happened: `ran` has the number of each call that ran, and whether it raised."""

    def __init__(self, nested):
        self.nested, self.store, self.step, self.numbers = nested, MemoryStore(), {}, iter(range(1, 1000))
        self.ran, self.confirmed, self.cards, self.answered, self.last = [], set(), set(), {}, None
        self.reached, self.gate = asyncio.Event(), asyncio.Event()
        self.reopen()

    def reopen(self):
        @function_tool(needs_approval=True)
        async def pay(wrapper: RunContextWrapper[Account], number: int) -> str:
            await self.pass_by("at the tool")
            self.ran.append((number, self.step["tool_raises"]))
            wrapper.context.spent += number
            if self.step["tool_raises"]:
                raise OSError
            return f"Receipt {number}."

        async def instructions(context, agent):
            await self.pass_by("at the model")
            return agent.name

        root = Agent(name="Till", instructions=instructions, tools=[pay])
        root = Agent(name="Front", tools=[root.as_tool("till", "Ask the till.")]) if self.nested else root
        self.workers = [
            client_of(lambda store, id: AgentConversation(root, Account, store, id), self.store) for _ in "ab"
        ]

    async def pass_by(self, place):
        if self.step["stop"] == place:
            self.reached.set()
            await self.gate.wait()

    def model(self, request):
        is_till, is_new = request["messages"][0]["content"] == "Till", request["messages"][-1]["role"] == "user"
        if self.step["model"] == "fails":
            return DOWN
        if self.step["model"] == "talks" or not (is_till or is_new):
            return "Fine."
        count = 2 if self.step["model"] == "asks twice" else 1
        return [call("pay", number=next(self.numbers)) for _ in range(count)] if is_till else call("till", input="Pay")

    async def play(self, step, path):
        self.step, card = step, (await self.workers[0].get(path)).json()["pending"]
        if step["act"] == "reopen":
            return self.reopen()
        if step["act"] == "send" or not (self.last if step["act"] == "resend" else card):
            self.last = "messages", {"text": "yes", "message_id": str(next(self.numbers))}
        elif step["act"] != "resend":
            edits = {"number": next(self.numbers)} if step["act"] == "edit" else None
            self.last = "decisions", {"pending_id": card["id"], "approve": step["act"] != "decline", "edits": edits}
            self.confirmed |= set() if step["act"] == "decline" else {(edits or card["arguments"])["number"]}
        route, body = self.last
        self.reached, self.gate = asyncio.Event(), asyncio.Event()
        sent = asyncio.create_task(self.workers[step["worker"]].post(f"{path}/{route}", json=body))
        reached = asyncio.create_task(self.reached.wait())
        await asyncio.wait([sent, reached], return_when=asyncio.FIRST_COMPLETED)
        if not reached.cancel():
            await self.workers[0].post(f"{path}/stop")  # Half the time, on the other worker.
        self.gate.set()
        response = await sent
        await background.finish()
        assert response.status_code in (200, 409, 422, 503), response.text
        if route == "messages" and response.is_success:
            assert self.answered.setdefault(body["message_id"], response.json()) == response.json()

    async def check(self, path):
        read, row = (await self.workers[1].get(path)).json(), await self.store.load(path[-32:])
        numbers = [number for number, _ in self.ran]
        assert len(set(numbers)) == len(numbers) and set(numbers) <= self.confirmed
        assert read["variables"] == {"spent": sum(numbers)} and read["running"] is None
        lines = [line for line in read["transcript"] if "card" in line]
        said = [(line["outcome"], line["note"]) for line in lines if line["outcome"] not in ("cancelled", "lapsed")]
        assert [outcome for outcome, _ in said] == ["failed" if raised else "done" for _, raised in self.ran]
        assert all(f"(number: {number})" in note for number, (_, note) in zip(numbers, said, strict=True))
        assert self.nested or all((f"Receipt {number}." in str(row.history)) != raised for number, raised in self.ran)
        waiting = [read["pending"]["id"]] if read["pending"] else []
        self.cards |= {*waiting}
        assert Counter([line["card"] for line in lines] + waiting) == Counter(self.cards)
        assert sum(line["role"] == "user" for line in read["transcript"]) == len(self.answered)
        ids = [
            [item["call_id"] for item in row.history if item.get("type") == f"function_call{end}"]
            for end in ("", "_output")
        ]
        assert sorted(ids[0]) == sorted(ids[1])


@seed(0)
@settings(max_examples=30, deadline=None, database=None, phases=[Phase.generate])
@given(st.lists(STEP, min_size=8, max_size=14), st.booleans())
def test_a_call_runs_at_most_once_for_each_yes_and_the_store_agrees_with_what_ran(steps, nested):
    async def main():
        world = World(nested)
        path = await start(world.workers[0])
        with scripted(then=world.model):
            for step in steps:
                await world.play(step, path)
                await world.check(path)

    asyncio.run(main())
