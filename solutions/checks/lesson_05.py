"""Checks for lesson 05, Tools, by hand."""

import inspect
import json
from typing import Any, get_type_hints

from agents import Agent, FunctionTool, Runner

from course_lib import scripted
from course_lib.exercises import attempted, exercise, expect
from course_lib.model.wire import Json
from course_lib.testing import call


def _results(request: Json) -> list[Json]:
    return [message for message in request["messages"] if message["role"] == "tool"]


@exercise(
    "describe_a_tool",
    defines=("split_bill", "dinner_tools"),
    hints=[
        "Compare it with multiply. What does schema_of read from that function which yours lacks?",
        "A number such as 42.50 is a float, and a whole number is an int. A docstring is the first line of the body.",
        'Begin with def split_bill(total: float, people: int), and add "split_bill": split_bill to the dictionary.',
    ],
    praise="A model can now tell what the function is for and what to pass, and your code can find it by name.",
)
def describe_a_tool(split_bill: Any, dinner_tools: Any) -> None:
    expect(inspect.isfunction(split_bill), "split_bill should be a plain function, with no decorator.")
    annotations = get_type_hints(split_bill)
    for name, wanted, why in [("total", float, "it may be 42.50"), ("people", int, "people come whole")]:
        expect(name in annotations, f"The parameter `{name}` has no annotation, so its schema can have no type.")
        found = getattr(annotations[name], "__name__", annotations[name])
        expect(annotations[name] is wanted, f"`{name}` is annotated as {found}; I expected {wanted.__name__}: {why}.")
    expect(inspect.getdoc(split_bill), "split_bill has no docstring, so a model would have only its name to go on.")
    share = split_bill(total=10.0, people=3)
    expect(share == 3.33, f"split_bill(10.0, 3) now gives {share!r}; I expected 3.33. Leave the calculation as it was.")
    expect(isinstance(dinner_tools, dict), "dinner_tools should be a dictionary from names to functions.")
    expect(
        {"multiply", "split_bill"} <= dinner_tools.keys(),
        f"The names in dinner_tools are {list(dinner_tools)}; I expected 'multiply' and 'split_bill'. "
        "A model asks for a tool by the name in its schema.",
    )
    expect(
        dinner_tools["split_bill"] is split_bill,
        "The entry for 'split_bill' should be the function itself, without quotes or brackets.",
    )


@exercise(
    "answer_every_call",
    defines="results_for",
    hints=[
        "What does it do with the second call of a reply? And with a reply that has no `tool_calls` key?",
        'Loop over the calls. reply.get("tool_calls", []) is an empty list when there are none.',
        "Collect result_message(each, run_call(each, tools)) for each of the calls, and return that list.",
    ],
    praise="None, one or many: every call gets its own result, under its own id.",
)
def answer_every_call(results_for: Any) -> None:
    ran: list[int] = []

    def square(n: int) -> int:
        ran.append(n)
        return n * n

    for numbers in ([7], [2, 3, 4]):
        ran.clear()
        calls = [
            {"id": f"call_{n}", "type": "function", "function": {"name": "square", "arguments": json.dumps({"n": n})}}
            for n in numbers
        ]
        results = attempted(results_for({"role": "assistant", "tool_calls": calls}, {"square": square}))
        expect(
            isinstance(results, list)
            and all(isinstance(each, dict) and each.get("role") == "tool" for each in results),
            f"You returned {results!r}; I expected a list of messages whose role is 'tool'. result_message makes one.",
        )
        expect(
            len(results) == len(calls),
            f"The reply held {len(calls)} calls, and you answered {len(results)}. Every call needs a result.",
        )
        ids, wanted = [each.get("tool_call_id") for each in results], [each["id"] for each in calls]
        expect(ids == wanted, f"Your results quote the ids {ids}; I expected {wanted}, each call's own, in order.")
        contents, squares = [each.get("content") for each in results], [str(n * n) for n in numbers]
        expect(contents == squares, f"Your results hold {contents}; I expected the strings {squares}.")
        expect(ran == numbers, f"The tool ran for {ran}; I expected {numbers}. Run each call exactly once.")
    try:
        results = results_for({"role": "assistant", "content": "Hello."}, {"square": square})
    except (KeyError, TypeError):
        expect(False, "A reply in words has no 'tool_calls' key, and your code crashed on one. Return [] for it.")
    expect(results == [], f"For a reply without calls you returned {results!r}; I expected an empty list.")


@exercise(
    "stock_tool",
    defines="make_shopkeeper",
    hints=[
        "There are two steps inside the function: define a decorated tool, then return an Agent that has it.",
        "Put @function_tool above def count_stock(item: str), with a docstring. A dictionary's get takes a default.",
        'The tool returns stock.get(item, 0). End with: return Agent(name="Shopkeeper", tools=[count_stock])',
    ],
    praise="The model names the item, and the number comes from your data.",
)
async def stock_tool(make_shopkeeper: Any) -> None:
    for stock in ({"bell": 12, "pump": 3}, {"bell": 5, "lamp": 8}):
        agent = attempted(make_shopkeeper(dict(stock)))
        expect(isinstance(agent, Agent), f"You returned a {type(agent).__name__}; I expected an Agent.")
        expect(len(agent.tools) == 1, f"Your agent has {len(agent.tools)} tools; I expected tools=[count_stock].")
        tool = agent.tools[0]
        expect(isinstance(tool, FunctionTool), "Your agent's tool is a plain function. Put @function_tool above it.")
        expect(tool.name == "count_stock", f"Your tool is called {tool.name}; I expected count_stock.")
        expect(tool.description, "Your tool has no docstring, so the model is not told what it is for.")
        types = {name: each.get("type") for name, each in tool.params_json_schema["properties"].items()}
        expect(types == {"item": "string"}, f"The model is asked for {types}; I expected one parameter, `item: str`.")
        for item in [*stock, "unicycle"]:
            with scripted(call("count_stock", item=item), "A scripted answer.") as script:
                await Runner.run(agent, f"How many of these do you have: {item}?")
            told, wanted = _results(script.requests[-1])[0]["content"], str(stock.get(item, 0))
            advice = (
                "Look it up in `stock`, and return the number." if item in stock else "An unknown item counts as 0."
            )
            expect(
                told == wanted,
                f"With the stock {stock}, a call for {item!r} gave the model {told!r}; I expected {wanted}. {advice}",
            )


@exercise(
    "ask_first",
    defines="guarded_loop",
    hints=[
        "Only one thing changes: how a call is run. tool_loop has a parameter for that.",
        "Inside guarded_loop, define a function of (tool_call, tools) that returns text, and pass it as `run`.",
        (
            'With wanted = tool_call["function"], test allow(wanted["name"], json.loads(wanted["arguments"])). '
            'Return run_carefully(tool_call, tools) if it agrees, and "The user refused this call." if not.'
        ),
    ],
    praise="The model proposes and your code decides, and even a refused call gets its result.",
)
async def ask_first(guarded_loop: Any) -> None:
    paid: list[int] = []

    def pay(pounds: int) -> str:
        """Pay a bill."""
        paid.append(pounds)
        return f"Paid {pounds}."

    def allow(name: Any, arguments: Any) -> bool:
        expect(
            name == "pay" and isinstance(arguments, dict),
            f"You called allow({name!r}, {arguments!r}); I expected the tool's name and a dictionary. "
            "json.loads turns the arguments into one.",
        )
        return bool(arguments["pounds"] < 100)

    together = [call("pay", pounds=500), call("pay", pounds=5)]
    with scripted(together, call("pay", pounds=7), "I paid the small ones.") as script:
        returned = await guarded_loop("Pay my bills.", {"pay": pay}, allow)
    if not script.requests:
        attempted(returned)
    expect(500 not in paid, "allow said no to paying 500, but the tool ran. Ask before you run it.")
    expect(
        len(script.requests) == 3,
        f"You stopped after {len(script.requests)} of 3 requests. Carry on, even after a no, until there are no calls.",
    )
    expect(paid == [5, 7], f"The tool paid {paid}; I expected [5, 7]. Run each allowed call once.")
    messages, results = script.requests[-1]["messages"], _results(script.requests[-1])
    ids = [each["id"] for message in messages for each in message.get("tool_calls") or []]
    expect(len(ids) == 3, "Your last request lacks some of the model's calls. Add each reply to the messages.")
    expect(
        [each.get("tool_call_id") for each in results] == ids,
        f"The model made 3 calls, and got {len(results)} results. Each needs one with its own id, even if refused.",
    )
    refusal, *others = (str(each["content"]) for each in results)
    expect("refused" in refusal.lower(), f"The refused call's result was {refusal!r}; I expected the word 'refused'.")
    expect(others == ["Paid 5.", "Paid 7."], f"The allowed calls' results were {others}; send what the tool returned.")
    expect(returned == "I paid the small ones.", f"You returned {returned!r}; I expected the model's last words.")
