"""How often does the ledger's card show the right category, on the model that your settings name?

    python benchmarks/categories.py [tuning | kept_back]

Each purchase in categories.toml opens a new conversation. One that brings no card is a miss. Exits 1 under 85%.
"""

import argparse
import asyncio
import sys
import tomllib
from pathlib import Path

from course_lib.apps.ledger import conversation
from course_wire.connection.connect import connect, describe

TARGET = 0.85


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", nargs="?", default="kept_back", choices=["tuning", "kept_back"])
    labelled = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))[parser.parse_args().set]
    cases = [(text, category) for category, texts in labelled.items() for text in texts]
    print(describe(connect()))
    cards = right = 0
    for text, category in cases:
        turn = await conversation().send(text)
        given = turn.pending and turn.pending.name == "add_expense" and turn.pending.arguments["category"]
        cards, right = cards + bool(given), right + (given == category)
        if given != category:
            print(f"  {text} | should be {category} | {given or turn.pending or turn.reply}", flush=True)
    print(f"Of {len(cases)} purchases, {cards} brought an expense's card, and {right} had the right category.")
    return 0 if right >= TARGET * len(cases) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
