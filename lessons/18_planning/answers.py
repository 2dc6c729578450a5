TIDY = """
def tidy(questions, request, most):
    kept = []
    for question in questions:
        question = question.strip()
        if question and question.casefold() not in [each.casefold() for each in kept]:
            kept.append(question)
    return kept[:most] if kept else [request]
"""

WITHIN = """
async def fan_out_within(work, items, limit, seconds):
    places = asyncio.Semaphore(limit)

    async def one(item):
        try:
            async with places, asyncio.timeout(seconds):
                return await work(item)
        except Exception as error:
            return error

    return await asyncio.gather(*map(one, items))
"""

IN_BATCHES = WITHIN.replace(
    "    return await asyncio.gather(*map(one, items))",
    "    batches = [items[start : start + limit] for start in range(0, len(items), limit)]\n"
    "    return [result for batch in batches for result in await asyncio.gather(*map(one, batch))]",
)

POLISH = """
async def polish_or_stop(draft, criticise, revise, rounds):
    drafts = [draft]
    while problem := await criticise(drafts[-1]):
        if len(drafts) == rounds:
            return drafts[-1], "out of rounds"
        new = await revise(drafts[-1], problem)
        if new in drafts:
            return drafts[-1], "stuck"
        drafts.append(new)
    return drafts[-1], "approved"
"""

BOTH_WAYS = """
async def both_ways(prefer, one, two):
    second, first = await asyncio.gather(prefer(two, one), prefer(one, two))
    if first == second:
        return "tie"
    return one if first == "A" else two
"""

RUN_PLAN = """
async def run_plan(needs, work, limit):
    possible = set()
    for _ in needs:
        possible |= {step for step in needs if possible >= set(needs[step])}
    if possible != set(needs):
        raise ValueError("This plan cannot be carried out.")
    places, results = asyncio.Semaphore(limit), {}
    over = {step: asyncio.Event() for step in needs}

    async def run(step):
        for need in needs[step]:
            await over[need].wait()
        try:
            if all(need in results for need in needs[step]):
                async with places:
                    results[step] = await work(step, {need: results[need] for need in needs[step]})
        except Exception:
            pass
        over[step].set()

    await asyncio.gather(*map(run, needs))
    return results
"""

IN_WAVES = """
async def run_plan(needs, work, limit):
    results, left = {}, list(needs)
    while ready := [step for step in left if all(need in results for need in needs[step])]:
        done = await fan_out(lambda step: work(step, {need: results[need] for need in needs[step]}), ready, limit)
        results |= {step: got for step, got in zip(ready, done) if not isinstance(got, Exception)}
        left = [step for step in left if step not in ready]
    return results
"""

HOLDS_A_PLACE = RUN_PLAN.replace("async with places:", "if True:").replace(
    "    await asyncio.gather(*map(run, needs))", "    await fan_out(run, needs, limit)"
)

ANSWERS = {
    "tidy_a_plan": {
        "right": [TIDY],
        "wrong": [
            (TIDY.replace(".casefold()", ""), "Ignore capitals"),
            (TIDY.replace("in questions:", "in questions[:most]:"), "Cut to length after"),
            (TIDY.replace("if question and", "if"), "Drop the blank"),
            (TIDY.replace("if kept else", "if questions else"), "once the blanks have gone"),
            (TIDY.replace("[request]", "request"), "in a list"),
            (TIDY.replace("kept[:most]", "sorted(kept)[:most]"), "in its order"),
        ],
    },
    "worker_time_out": {
        "right": [WITHIN],
        "wrong": [
            (WITHIN.replace("places, asyncio.timeout(seconds)", "asyncio.timeout(seconds), places"), "still waiting"),
            (WITHIN.replace("places, asyncio", "asyncio"), "busy at once was 5"),
            (IN_BATCHES, "in batches"),
            (WITHIN.replace("Semaphore(limit)", "Semaphore(2)"), "limit=3"),
            (WITHIN.replace("except Exception", "except TimeoutError"), "LookupError was raised"),
            (WITHIN.replace("return error", "return None"), "in the order of the items"),
            (WITHIN.replace("timeout(seconds)", "timeout(30)"), "expected a TimeoutError"),
            (WITHIN.replace("await work(item)", "await asyncio.shield(work(item))"), "must be cancelled"),
        ],
    },
    "stop_going_round": {
        "right": [POLISH],
        "wrong": [
            (POLISH.replace("new in drafts", "new == drafts[-1]"), "A, B, A, B"),
            (POLISH.replace("new in drafts", "new in drafts[1:]"), "A, A, A"),
            (POLISH.replace("new in drafts", "new in drafts[-2:]"), "A, B, C, D, A"),
            (POLISH.replace('drafts[-1], "stuck"', 'new, "stuck"'), "expected ('B', 'stuck')"),
            (POLISH.replace("== rounds", "> rounds"), "asked 4 times"),
            (POLISH.replace("revise(drafts[-1]", "revise(draft"), "the latest draft"),
            (POLISH.replace('drafts[-1], "out', 'await revise(drafts[-1], problem), "out'), "returned ('D'"),
        ],
    },
    "judge_both_ways": {
        "right": [BOTH_WAYS],
        "wrong": [
            (BOTH_WAYS.replace("first == second", "first != second"), "prefers 'red'"),
            (BOTH_WAYS.replace("prefer(two, one)", "prefer(one, two)"), "once in each order"),
            (
                BOTH_WAYS.replace("await asyncio.gather(prefer(two, one), prefer(one, two))", "prefer, prefer"),
                "`await`",
            ),
            (BOTH_WAYS.replace("first == second", 'first == second == "A"'), "always says B"),
            (BOTH_WAYS.replace('one if first == "A" else two', "first"), "returned 'A'"),
        ],
    },
    "steps_that_wait": {
        "right": [RUN_PLAN],
        "wrong": [
            (IN_WAVES, "kept waiting for a slow step"),
            (HOLDS_A_PLACE, "holding a place"),
            (RUN_PLAN.replace("async with places:", "if True:"), "the most at once was 5"),
            (RUN_PLAN.replace("{need: results[need] for need in needs[step]}", "dict(results)"), "step's inputs"),
            (RUN_PLAN.replace("need in results for", "results.get(need) for"), "returns None has not failed"),
            (RUN_PLAN.replace("except Exception", "except ValueError"), "should continue"),
            (RUN_PLAN.replace("            pass", "            results[step] = None"), "Only a, d and e"),
            (RUN_PLAN.replace('raise ValueError("This plan cannot be carried out.")', "return {}"), "no ValueError"),
        ],
    },
}
