"""Break each exercise's solution in many small ways, and list the broken versions that its check still passes.

    python benchmarks/mutants.py [LESSON ...]

Each broken version is a mutant, and one that passes is a survivor. Read every survivor: either the check lacks a case,
or the change makes no difference, or the exercise leaves that choice free. Sentences are never changed.
"""

import argparse
import ast
import copy
import difflib
import os
import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import Any

import jupytext

from course_kit.authoring.answers import namespace_after
from course_kit.authoring.sources import BEGIN, END, LessonSource, read_lesson
from course_lib.courses.course import Lesson, number_of
from course_lib.courses.current import standard_course
from course_lib.exercises.runner import Result, run_check

OPERATORS: dict[type, list[type]] = {
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div],
}
PAIRS = [("min", "max"), ("any", "all"), ("startswith", "endswith"), ("lower", "upper"), ("append", "extend")]
SWAPS = dict(PAIRS + [pair[::-1] for pair in PAIRS]) | {"sorted": "list", "sum": "max", "pop": "get"}
DROPPED = ast.Expr | ast.Assign | ast.AugAssign | ast.Delete | ast.Return | ast.Raise | ast.Assert | ast.Continue


def replaced(node: ast.AST, **fields: Any) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def changes(node: Any) -> Iterator[ast.AST]:
    """What a slip could have put in this node's place."""
    for operator in OPERATORS.get(type(getattr(node, "op", None)), []):
        yield replaced(node, op=operator())
    for field in ("keywords", "elts", "ifs", "decorator_list"):
        parts = getattr(node, field, [])
        yield from (replaced(node, **{field: parts[:place] + parts[place + 1 :]}) for place in range(len(parts)))
    if isinstance(node, DROPPED | ast.Break):
        yield ast.Pass()
    match node:
        case ast.Compare(ops=ops):
            for place, old in enumerate(ops):
                yield from (
                    replaced(node, ops=[*ops[:place], new(), *ops[place + 1 :]]) for new in OPERATORS[type(old)]
                )
        case ast.BoolOp(values=values):
            yield from values
        case ast.BinOp(left=left, right=right):
            yield from (left, right)
        case ast.UnaryOp(operand=inner) | ast.Subscript(value=inner, slice=ast.Slice()):
            yield inner
        case ast.If() | ast.IfExp():
            yield from (replaced(node, test=ast.Constant(value)) for value in (True, False))
        case ast.While(test=test, body=body):
            yield ast.If(test, body, [])
        case ast.For(body=body) | ast.AsyncFor(body=body):
            yield replaced(node, body=[*body, ast.Break()])
        case ast.Continue():
            yield ast.Break()
        case ast.AugAssign(target=target, value=value):
            yield ast.Assign([target], value, lineno=node.lineno)
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from (ast.Constant(value + step) for step in (1, -1))
        case ast.Constant(value=str(word)) if word.isidentifier():
            yield ast.Constant(f"{word}_")
        case ast.Name(id=name) if name in SWAPS:
            yield replaced(node, id=SWAPS[name])
        case ast.Attribute(attr=name) if name in SWAPS:
            yield replaced(node, attr=SWAPS[name])
        case ast.ExceptHandler():
            yield from (replaced(node, type=ast.Name("Exception")), replaced(node, body=[ast.Raise()]))
        case ast.Call(func=function, args=arguments):
            if isinstance(function, ast.Attribute):
                yield function.value
                if function.attr == "get" and arguments:
                    yield ast.Subscript(function.value, arguments[0])
            elif len(arguments) == 1:
                yield arguments[0]


def variants(node: ast.AST, lines: set[int], line: int = 0) -> Iterator[ast.AST]:
    """Copies of a tree, each with one change that begins on one of these `lines`."""
    line = getattr(node, "lineno", line)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # A docstring.
        return
    if line in lines:
        yield from changes(node)
    for field, value in ast.iter_fields(node):
        if isinstance(value, ast.AST):
            yield from (replaced(node, **{field: new}) for new in variants(value, lines, line))
        for place, child in enumerate(value if isinstance(value, list) else []):
            for new in variants(child, lines, line) if isinstance(child, ast.AST) else ():
                yield replaced(node, **{field: [*value[:place], new, *value[place + 1 :]]})


def mutants(cell: str) -> list[str]:
    """The different mutants of an exercise's cell, as it stands in the source with its markers."""
    lines, inside = set(), False
    for number, line in enumerate(cell.split("\n"), start=1):
        if inside := line.strip() == BEGIN or (inside and line.strip() != END):
            lines.add(number)
    tree = ast.parse(cell)
    return [each for each in dict.fromkeys(map(ast.unparse, variants(tree, lines))) if each != ast.unparse(tree)]


def result_of(source: LessonSource, name: str, code: str) -> Result:
    return run_check(name, namespace_after(source, name, code))


def survives(source: LessonSource, name: str, code: str) -> bool:
    try:
        return result_of(source, name, code).outcome == "passed"
    except Exception:  # The cell itself fails, which a learner would see.
        return False


def survivors(lesson: Lesson) -> Iterator[tuple[str, int, list[str]]]:
    """For each exercise of a lesson: its name, how many mutants it has, and a diff for each that survives."""
    source = read_lesson(lesson)
    for cell in jupytext.read(lesson.source, fmt="py:percent").cells:
        if name := cell.metadata.get("exercise"):
            solution, tried = ast.unparse(ast.parse(cell.source)), mutants(cell.source)
            if (result := result_of(source, name, solution)).outcome != "passed":
                raise SystemExit(f"The solution to {name} does not pass its own check: {result.message}")
            yield name, len(tried), [diff(solution, each) for each in tried if survives(source, name, each)]


def diff(old: str, new: str) -> str:
    lines = list(difflib.unified_diff(old.split("\n"), new.split("\n"), n=0))[2:]
    return "\n".join(f"    {line[0]} {line[1:].strip()}" for line in lines if line[0] != "@")


def stay_offline(event: str, arguments: object) -> None:
    """A mutant that has lost an argument may fall back on a default address. Windows' event loop connects to itself."""
    if event == "socket.getaddrinfo" or (event == "socket.connect" and os.name != "nt"):
        raise OSError("A mutant may not open a connection.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lessons", nargs="*", metavar="LESSON", help="a number, such as 05; by default, all")
    numbers, lessons = parser.parse_args().lessons, {number_of(each.name): each for each in standard_course().lessons}
    if unknown := [number for number in numbers if number not in lessons]:
        parser.error(f"there is no lesson {unknown[0]}. Write its number with two digits, as in 05.")
    os.environ["COURSE_MODE"] = "replay"
    sys.addaudithook(stay_offline)
    total = left = 0
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.chdir(folder)  # For any file that a mutant writes.
        for number in numbers or lessons:
            for name, tried, diffs in survivors(lessons[number]):
                print(f"{number} {name}: {len(diffs)} of {tried} survive", *(f"{each}\n" for each in diffs), sep="\n")
                total, left = total + tried, left + len(diffs)
    print(f"In all, {left} of {total} mutants survive.")


if __name__ == "__main__":
    main()
