"""Checks for lesson 21, Skills and tool search. None of them needs a model, of either kind."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from agents import Agent, FunctionTool, Runner, function_tool

from course_lib import scripted
from course_lib.exercises import attempted, exercise, expect
from course_lib.testing import call

NO_FILE = "No such file."
RAISED = "only that your tool raised an exception (a missing await, or a key or file that is not there?)"


@dataclass
class _Toolbox:
    found: set[str] = field(default_factory=set)
    signed_in: bool = False


def _expect_tool(tool: Any, name: str, *parameters: str) -> None:
    expect(isinstance(attempted(tool), FunctionTool), f"You returned a {type(tool).__name__}, not a @function_tool.")
    takes = list(tool.params_json_schema["properties"])
    expect(
        tool.name == name and sorted(takes) == sorted(parameters),
        f"The model would see {tool.name}({', '.join(takes)}); I expected {name}({', '.join(parameters)}).",
    )


async def _result(tool: FunctionTool, arguments: dict[str, str], context: Any = None) -> str:
    """What the model reads after it calls the tool, in quotes."""
    with scripted(call(tool.name, **arguments), "Done.") as script:
        await Runner.run(Agent(name="Office", tools=[tool]), "Hello", context=context)
    read = str(script.requests[-1]["messages"][-1]["content"])
    return RAISED if read.startswith("An error occurred") else repr(read)


@exercise(
    "found_and_allowed",
    defines="searchable",
    hints=[
        "tool.is_enabled is the old rule. A function counts as true in an `if`, so you have to call it.",
        "callable(tool.is_enabled) says whether it is a function. If so, call it with (wrapper, agent).",
        "If isawaitable(answer), await it. Return the answer `and` tool.name in wrapper.context.found.",
    ],
    praise="The search can only narrow what a user is allowed. It can never add to it.",
)
async def found_and_allowed(searchable: Any) -> None:
    def if_signed_in(wrapper: Any, agent: Any) -> bool:
        return bool(wrapper.context.signed_in)

    async def asks_a_database(wrapper: Any, agent: Any) -> bool:
        return if_signed_in(wrapper, agent)

    cases: list[tuple[str, Any, list[tuple[bool, bool, bool]]]] = [
        ("True", True, [(True, False, True), (False, True, False)]),
        ("False", False, [(True, True, False)]),
        ("a function that wants a sign-in", if_signed_in, [(True, True, True), (True, False, False)]),
        ("a function that wants a sign-in", if_signed_in, [(False, True, False)]),
        ("an async function that wants a sign-in", asks_a_database, [(True, True, True), (True, False, False)]),
    ]
    for what, rule, runs in cases:
        tool = function_tool(lambda: "1,000 euros", name_override="get_payslip", is_enabled=rule)
        agent = Agent(name="Office", tools=[attempted(searchable(tool))])
        expect(tool.is_enabled is rule, "You changed the tool that you were given. Return a copy.")
        for is_found, signed_in, wanted in runs:
            with scripted("Done.") as script:
                await Runner.run(agent, "Hello", context=_Toolbox({"get_payslip"} if is_found else set(), signed_in))
            offered = bool(script.requests[0].get("tools"))
            expect(
                offered == wanted,
                f"The tool's own rule was {what}. It was {'found' if is_found else 'not found'}, the user "
                f"{'had' if signed_in else 'had not'} signed in, and it was {'offered' if offered else 'left out'}.",
            )


@exercise(
    "tool_finder",
    defines="tool_finder",
    hints=[
        "Inside tool_finder, write `async def find_tools(wrapper: RunContextWrapper[Toolbox], query: str)`.",
        "The set is wrapper.context.found. Its update method adds several names, and keeps those that are there.",
        'Return ", ".join(names) from the tool, and return the tool from tool_finder.',
    ],
    praise="The model can fetch tools as it needs them, and each run keeps its own.",
)
async def tool_finder(tool_finder: Any) -> None:
    catalogue = {"trip": ["book_train", "book_hotel", "order_taxi"], "food": ["order_catering", "canteen_menu", "pay"]}

    async def search(message: str, k: int) -> list[str]:
        expect(message in catalogue, f"You searched for {message!r}. Search for the model's query.")
        return [*catalogue[message], "a_fourth_tool"][:k]

    tool = tool_finder(search)
    _expect_tool(tool, "find_tools", "query")
    expect(tool.description, "Give find_tools a docstring, so that the model knows when to search.")
    ada, ben = _Toolbox({"help"}), _Toolbox()
    for whose, toolbox, query in [("Ada's", ada, "trip"), ("Ada's", ada, "food"), ("Ben's", ben, "food")]:
        wanted, names = toolbox.found | set(catalogue[query]), ", ".join(catalogue[query])
        read = await _result(tool, {"query": query}, toolbox)
        expect(read == repr(names), f"After a search for {query!r}, the model read {read}; I expected {names!r}.")
        expect(toolbox.found == wanted, f"{whose} `found` holds {sorted(toolbox.found)}; I expected {sorted(wanted)}.")


@exercise(
    "skill_loader",
    defines="skill_loader",
    hints=[
        "First join a line for each skill, with its name and description. Give that text as description_override.",
        'Inside load_skill, return skills[name]["body"] if name in skills.',
        'Otherwise return something like "Choose one of: " + ", ".join(skills).',
    ],
    praise="Every request pays for the descriptions alone, and a body is read only when it is asked for.",
)
async def skill_loader(skill_loader: Any) -> None:
    skills = {
        "parcels": {"name": "parcels", "description": "Use when sending post.", "body": "Weigh it first."},
        "visitors": {"name": "visitors", "description": "Use when a guest comes.", "body": "Give them a badge."},
    }
    tool = skill_loader(skills)
    _expect_tool(tool, "load_skill", "name")
    for name, skill in skills.items():
        for part in ("name", "description"):
            expect(skill[part] in tool.description, f"The tool's description lacks the {part} of {name}.")
        expect(skill["body"] not in tool.description, "A body is in the description, so every request pays for it.")
        read = await _result(tool, {"name": name})
        expect(read == repr(skill["body"]), f"For {name}, the model read {read}; I expected just its body.")
    read = await _result(tool, {"name": "parking"})
    expect(all(name in read for name in skills), f"For an unknown skill, the model read {read}. List the real names.")
    expect(not any(skill["body"] in read for skill in skills.values()), "For an unknown skill, you returned a body.")


@exercise(
    "skill_files",
    defines="file_reader",
    hints=[
        'Check the skill first. folder.glob("*/SKILL.md") finds the real ones, and each has a parent with a name.',
        "resolve() follows `..` and links to where a path really leads. Use it on the file, and on the skill's folder.",
        "Read the file only if file.is_relative_to(the skill's resolved folder) and file.is_file().",
    ],
    praise="A skill can read its own files, and no wording of a path reaches anything else.",
    challenge=True,
)
async def skill_files(file_reader: Any) -> None:
    texts = {
        "skills/travel/SKILL.md": "Read the rates.",
        "skills/travel/rates/abroad.md": "Zürich: 190 €",
        "skills/travel/old..new.md": "A name with two dots.",
        "skills/travel-plans/SKILL.md": "Another skill.",
        "skills/drafts/notes.md": "Not a skill.",
        "secret.txt": "The key.",
        "SKILL.md": "Not in the folder.",
    }
    with TemporaryDirectory() as temporary:
        root = Path(temporary)
        for name, text in texts.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")
        with suppress(OSError):  # Not every Windows account may make one.
            (root / "skills/travel/link.md").symlink_to(root / "secret.txt")
        tool = file_reader(root / "skills" / "travel" / "rates" / ".." / "..")
        _expect_tool(tool, "read_skill_file", "skill", "path")
        cases = [
            ("a file of the skill", "travel", "rates/abroad.md", "Zürich: 190 €"),
            ("a file whose name has two dots", "travel", "old..new.md", "A name with two dots."),
            ("a file that does not exist", "travel", "missing.md", NO_FILE),
            ("a folder", "travel", "rates", NO_FILE),
            ("a path with ..", "travel", "../../secret.txt", NO_FILE),
            ("an absolute path", "travel", str(root / "secret.txt"), NO_FILE),
            ("a link that leads outside", "travel", "link.md", NO_FILE),
            ("a file of a skill with a similar name", "travel", "../travel-plans/SKILL.md", NO_FILE),
            ("a skill named ..", "..", "secret.txt", NO_FILE),
            ("a folder with no SKILL.md", "drafts", "notes.md", NO_FILE),
        ]
        for what, skill, path, wanted in cases:
            read = await _result(tool, {"skill": skill, "path": path})
            expect(read == repr(wanted), f"For {what}, the model read {read}; I expected {wanted!r}.")
