"""Put the cases in cases.csv to the model in .env. The results are kept, and compared with the run before."""

import asyncio
import sys
from datetime import UTC, datetime
from pathlib import Path

from agent import open_conversation, sample_loans
from course_lib import CourseError, connect
from course_lib.evals import evaluate, load_cases, load_results, regressions, save_results, score

CASES = Path(__file__).with_name("cases.csv")
RESULTS = Path(__file__).with_name("results")


def fresh_conversation():
    return open_conversation(loans=sample_loans())  # A case may approve a write, so it never gets the real data.


def report(outcome):
    print("right" if outcome.right else "WRONG", outcome.case.text, flush=True)
    if not outcome.right:
        missed = ", ".join(name for name, is_right in outcome.marks.items() if not is_right)
        print("     ", outcome.error or f"Missed: {missed}. The reply was: {outcome.turn.reply!r}")


async def main():
    earlier = sorted(RESULTS.glob("*.json"))
    outcomes = await evaluate(fresh_conversation, load_cases(CASES), progress=report)
    save_results(outcomes, RESULTS / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}.json")
    print(score(outcomes))
    if earlier:
        for outcome in regressions(load_results(earlier[-1]), outcomes):
            print("Right last time, and wrong now:", outcome.case.text)


if __name__ == "__main__":
    try:
        connect()
        asyncio.run(main())
    except (CourseError, ValueError) as error:
        sys.exit(str(error))
