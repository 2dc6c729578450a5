"""Run the lessons against stand-ins for a hosted model, and list every cell that crashes.

    python benchmarks/other_models.py [--solved] [--responses] [--env FILE] [LESSON ...]

A stand-in is a scripted server on loopback, reached through a `.env` as any provider is. Its replies are valid, and
never the ones that were recorded. It says nothing of how well a real model does: only that no cell relies on its luck.
With --env, the model that FILE names answers instead, and each cell's output is printed for you to read.
"""

import argparse
import json
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from course_kit.authoring.execution import PLAY_SUGGESTIONS
from course_kit.authoring.kernel import kernel, output_text
from course_kit.authoring.lesson_notebooks import paired_cells
from course_kit.authoring.lint import calls_chat
from course_kit.authoring.sources import read_lesson
from course_lib.courses.course import Lesson
from course_lib.courses.current import standard_course
from course_model.api import completions, responses
from course_model.api.completions import Json
from course_wire.env_file import NAMES

WORDS = "Certainly! Here’s **one** way to put it.\n\nIs there anything else?"

# Each stand-in's name is sent as the model's, and decides which of the tools on offer it calls.
HABITS = {
    "only-talks": slice(0),
    "first-tool": slice(1),
    "last-tool": slice(-1, None),
    "two-at-once": slice(2),
}


def example(schema: Json, root: Json, last: bool) -> Any:
    """A value that fits a JSON schema. Where there is a choice it takes the first, or the `last`."""
    pick = -1 if last else 0
    if "$ref" in schema:
        return example(root["$defs"][schema["$ref"].rpartition("/")[2]], root, last)
    if "const" in schema or "enum" in schema:
        return schema["enum"][pick] if "enum" in schema else schema["const"]
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return example(options[pick], root, last)
    kind = schema.get("type", "object")
    kind = kind[pick] if isinstance(kind, list) else kind
    if kind == "object":
        return {name: example(part, root, last) for name, part in schema.get("properties", {}).items()}
    if kind == "array":
        return [example(schema.get("items", {}), root, last)] * max(schema.get("minItems", 0), not last)
    if kind in ("integer", "number"):
        return schema.get("minimum", 3)
    return {"string": "2026-01-02" if schema.get("format") == "date" else "Lisbon", "boolean": last}.get(kind)


def reply_to(request: Json) -> Json:
    """Calls follow a user's message or a handoff, so that every run comes to an end."""
    habit, newest = request["model"], request["messages"][-1]
    last = habit == "last-tool"
    tools = [tool["function"] for tool in request.get("tools") or []]
    choice = request.get("tool_choice", "auto")
    if isinstance(choice, dict):
        chosen = [tool for tool in tools if tool["name"] == choice["function"]["name"]]
    elif choice == "required":
        chosen = tools[HABITS[habit]] or tools[:1]
    elif choice == "auto" and newest["role"] == "user":
        chosen = tools[HABITS[habit]]
    elif choice == "auto" and str(newest.get("content")).startswith('{"assistant"'):
        chosen = [tool for tool in tools if not tool["name"].startswith("transfer_to_")][HABITS[habit]]
    else:
        chosen = []
    calls = []
    for tool in chosen:
        schema = tool.get("parameters", {})
        function = {"name": tool["name"], "arguments": json.dumps(example(schema, schema, last))}
        calls.append({"id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function})
    text = None if calls and not last else WORDS
    if (wanted := request.get("response_format")) and not calls:
        schema = wanted.get("json_schema", {}).get("schema", {})
        text = json.dumps(example(schema, schema, last))
    usage = {"prompt_tokens": len(json.dumps(request)) // 4, "completion_tokens": 20}
    return completions.completion(text, calls) | {"usage": usage | {"total_tokens": sum(usage.values())}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_chat = "messages" in request
        reply = reply_to(request) if is_chat else responses.as_response(reply_to(responses.as_chat(request)))
        self.send_response(200)
        self.end_headers()
        if request.get("stream"):
            parts = completions.chunks(reply) if is_chat else responses.events(reply)
            self.wfile.write(b"".join(map(completions.sse, parts)) + completions.DONE)
        else:
            self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *args: Any) -> None:
        pass


@contextmanager
def stand_in() -> Iterator[str]:
    """The base URL of a running stand-in."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def habits_at(url: str, api: str = "chat") -> dict[str, bytes]:
    return {habit: f"COURSE_BASE_URL={url}\nCOURSE_MODEL={habit}\nCOURSE_API={api}\n".encode() for habit in HABITS}


def crashes(lesson: Lesson, env_files: dict[str, bytes], solved: bool = False, show: bool = False) -> Iterator[str]:
    """Run a lesson once with each `.env`. With an empty COURSE_HOME, the built-in model cannot step in."""
    source = read_lesson(lesson)
    cells = [(cell, node) for cell, node in paired_cells(source, solved=solved) if node and node.cell_type == "code"]
    blank = dict.fromkeys([*NAMES, "COURSE_MODE"], "")
    with TemporaryDirectory(ignore_cleanup_errors=True) as home, kernel(blank | {"COURSE_HOME": home}, 3600) as run:
        for name, env in env_files.items():
            run(f"import pathlib; pathlib.Path('.env').write_bytes({env!r})")
            run("%reset -f")
            said = ""
            for cell, node in cells:
                outputs = run(node.source)
                if calls_chat(node.source):  # Once a chat has ended, its box takes no more suggestions.
                    outputs += [each for each in run(PLAY_SUGGESTIONS) if each.get("ename") != "ConversationEnded"]
                said += output_text(outputs)
                if show and outputs:
                    print(f"--- {cell.where}", output_text(outputs), sep="\n", flush=True)
                for error in (each for each in outputs if each.output_type == "error"):
                    if "raises-exception" not in node.metadata.get("tags", []):
                        yield f"{cell.where}, {name}: {error.ename}: {error.evalue[:200]}"
            if f"live from {name if name in HABITS else ''}" not in said:
                yield f"{lesson.name}, {name}: setup() did not choose that model."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lessons", nargs="*", metavar="LESSON", help="a number, such as 05; by default, all")
    parser.add_argument("--solved", action="store_true", help="run the solutions, not the learner's edition")
    parser.add_argument("--responses", action="store_true", help="reach the stand-ins on the Responses API")
    parser.add_argument("--env", type=Path, metavar="FILE", help="a settings file that names a real model")
    options = parser.parse_args()
    if options.env and not options.env.is_file():
        parser.error(f"{options.env} is not a file.")
    lessons = [each for each in standard_course().lessons if each.name.startswith(tuple(options.lessons) or "")]
    if not lessons:
        parser.error("no lesson has such a number. Write it with two digits, as in 05.")
    failed = False
    with stand_in() as url:
        habits = habits_at(url, "responses" if options.responses else "chat")
        env_files = {options.env.name: options.env.read_bytes()} if options.env else habits
        for lesson in lessons:
            found = list(crashes(lesson, env_files, options.solved, show=bool(options.env)))
            print(f"{lesson.name}: {len(found)} crashes", *found, sep="\n  ", flush=True)
            failed = failed or bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
