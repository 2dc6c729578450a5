"""Put the cases in cases.csv to the model in .env. The results are kept, and compared with baseline.json."""

import argparse
import asyncio
import sys
from datetime import UTC, datetime
from pathlib import Path

from agent import open_conversation, sample_loans
from course_lib import CourseError, connect
from course_lib.evals import evaluate, load_cases, load_results, regressions, save_results, score

CASES = Path(__file__).with_name("cases.csv")
BASELINE = Path(__file__).with_name("baseline.json")
RESULTS = Path(__file__).with_name("results")


def fresh_conversation():
    return open_conversation(loans=sample_loans())  # A case may approve a write, so it never gets the real data.


def report(outcome):
    print("right" if outcome.right else "WRONG", outcome.case.text, flush=True)
    if not outcome.right:
        missed = ", ".join(name for name, is_right in outcome.marks.items() if not is_right)
        print("     ", outcome.error or f"Missed: {missed}. {outcome.turn.agent} replied: {outcome.turn.reply!r}")


def what_it_tests(case):
    return case.text, case.expect, list(case.before), case.answer


def report_changes(baseline, outcomes):
    known = [what_it_tests(outcome.case) for outcome in baseline]
    new = [outcome for outcome in outcomes if what_it_tests(outcome.case) not in known]
    worse = regressions(baseline, outcomes) if len(new) < len(outcomes) else []
    for outcome in worse:
        print("Right in the baseline, and wrong now:", outcome.case.text)
    for outcome in new:
        print("New or changed since the baseline:", outcome.case.text)
    if worse or new:
        print("To accept such results as the baseline: python evaluate.py --save-baseline")


async def main(save_baseline=False):
    baseline = load_results(BASELINE) if BASELINE.exists() else None
    outcomes = await evaluate(fresh_conversation, load_cases(CASES), progress=report)
    save_results(outcomes, RESULTS / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}.json")
    print(score(outcomes))
    if baseline is None or save_baseline:
        save_results(outcomes, BASELINE)
        print(f"Saved as {BASELINE.name}. Later runs are compared with this one.")
    else:
        report_changes(baseline, outcomes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save-baseline", action="store_true", help="compare later runs with this one")
    options = parser.parse_args()
    try:
        connect()
        asyncio.run(main(options.save_baseline))
    except (CourseError, ValueError) as error:
        sys.exit(str(error))
