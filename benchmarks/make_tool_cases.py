"""Make the cases for tool_calls.py from clones of two public data sets.

    git clone --depth 1 https://github.com/clinc/oos-eval
    git clone --depth 1 https://github.com/ShishirPatil/gorilla
    python benchmarks/make_tool_cases.py cases.jsonl --clinc oos-eval --gorilla gorilla [--offset 1 --split test]

The five `delegate` suites come from CLINC150 (Larson et al., 2019; CC BY 3.0), which its crowd workers wrote and
labelled. `choose` and `decline` are `multiple` and `irrelevance` of the Berkeley Function Calling Leaderboard v4
(Apache-2.0). Give one clone to make only its suites. `--offset 1 --split test` shares no row with the default draw.
"""

import argparse
import json
import math
import tomllib
from collections.abc import Iterator
from pathlib import Path

from agents import Agent, handoff

from course_model.api.completions import Json

CLINC_FILE = "data/data_small.json"
BERKELEY_FOLDER = "berkeley-function-call-leaderboard/bfcl_eval/data"
BERKELEY_CASES = 60
STRIDE = 74  # Neighbouring rows are alike, so any first few cases should come from all over the file.
TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}
KEYWORDS = ("type", "description", "properties", "required", "items", "enum", "default")


def clinc_cases(clone: Path, split: str, offset: int) -> Iterator[Json]:
    """A case's id is its intent, and its place among that intent's rows."""
    texts: dict[str, list[str]] = {}
    for text, intent in json.loads((clone / CLINC_FILE).read_bytes())[split]:
        texts.setdefault(intent, []).append(text)
    for name, suite in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items():
        tools = {intent: _our_tool(spec) for intent, spec in suite["calls"].items()}
        for turn in range(suite["rounds"]):
            for intent in [*tools, *(group[turn % len(group)] for group in suite["small_talk"])]:
                place = (offset + turn) % len(texts[intent])
                system = {"role": "system", "content": suite["instructions"]}
                yield {
                    "id": f"{intent}_{place}",
                    "suite": name,
                    "messages": [system, {"role": "user", "content": texts[intent][place]}],
                    "tools": list(tools.values()),
                    "expect": {"name": tools[intent]["function"]["name"]} if intent in tools else None,
                }


def _our_tool(spec: Json) -> Json:
    """A tool with one parameter, or a handoff as the SDK words it."""
    if "agent" in spec:
        made = handoff(Agent(name=spec["agent"], handoff_description=spec["description"]))
        return _tool(made.tool_name, made.tool_description, {"type": "object", "properties": {}, "required": []})
    parameter = spec["parameter"]
    schema = {"type": "object", "properties": {parameter: {"type": "string"}}, "required": [parameter]}
    return _tool(spec["tool"], spec["description"], schema)


def berkeley_cases(clone: Path, offset: int) -> Iterator[Json]:
    folder = clone / BERKELEY_FOLDER
    answers = {row["id"]: row["ground_truth"] for row in _rows(folder / "possible_answer" / "BFCL_v4_multiple.json")}
    for suite, category in {"choose": "multiple", "decline": "irrelevance"}.items():
        for row in spread(_rows(folder / f"BFCL_v4_{category}.json"), offset):
            expect = None
            if suite == "choose":
                ((name, arguments),) = answers[row["id"]][0].items()
                expect = {"name": _standard_name(name), "arguments": arguments}
            tools = [
                _tool(_standard_name(each["name"]), each["description"], standard_schema(each["parameters"]))
                for each in row["function"]
            ]
            yield {"id": row["id"], "suite": suite, "messages": row["question"][0], "tools": tools, "expect": expect}


def spread(rows: list[Json], offset: int) -> list[Json]:
    """Rows a stride apart, round and round the file from `offset`. None is taken twice."""
    reachable = len(rows) // math.gcd(STRIDE, len(rows))
    return [rows[(offset + step * STRIDE) % len(rows)] for step in range(min(BERKELEY_CASES, reachable))]


def standard_schema(schema: Json) -> Json:
    """The leaderboard's description of a value, which names Python's types, as JSON Schema."""
    standard = {name: value for name, value in schema.items() if name in KEYWORDS}
    if "type" in schema:
        standard["type"] = TYPES.get(schema["type"], schema["type"])
    if "items" in schema:
        standard["items"] = standard_schema(schema["items"])
    if "properties" in schema:
        standard["properties"] = {name: standard_schema(each) for name, each in schema["properties"].items()}
    return standard


def _standard_name(name: str) -> str:
    return name.replace(".", "_")


def _tool(name: str, description: str, parameters: Json) -> Json:
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


def _rows(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="the file to write")
    parser.add_argument("--clinc", type=Path, help="a clone of clinc/oos-eval")
    parser.add_argument("--gorilla", type=Path, help="a clone of ShishirPatil/gorilla")
    parser.add_argument("--offset", type=int, default=0, help="start this many rows further on")
    parser.add_argument("--split", choices=["val", "test", "train"], default="val", help="which rows of CLINC150")
    args = parser.parse_args(argv)
    if not args.clinc and not args.gorilla:
        parser.error("give --clinc, --gorilla or both")
    try:
        cases = [*clinc_cases(args.clinc, args.split, args.offset)] if args.clinc else []
        cases += berkeley_cases(args.gorilla, args.offset) if args.gorilla else []
        args.out.write_text("".join(json.dumps(case) + "\n" for case in cases), encoding="utf-8")
    except OSError as error:
        raise SystemExit(f"{error.filename}: {error.strerror}. Is each clone's path its top folder?") from None
    except (ValueError, LookupError, TypeError) as error:
        raise SystemExit(f"A clone's data is not laid out as expected ({error!r}). Clone it again.") from None
    suites = [case["suite"] for case in cases]
    print(f"Wrote {args.out}: {', '.join(f'{suites.count(name)} {name}' for name in dict.fromkeys(suites))}.")


if __name__ == "__main__":
    main()
