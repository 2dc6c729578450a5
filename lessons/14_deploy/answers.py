def narrate(test, label):
    return f"""
async def narrate(agent, text, show):
    result = Runner.run_streamed(agent, text)
    async for event in result.stream_events():
        if is_delta(event):
            show(event.data.delta)
        if {test}:
            show({label})
    return result.final_output
"""


def app(id="str(uuid.uuid4())", unknown="not await store.load(id)", refuse="raise"):
    return f"""
import hashlib, itertools, random, time, uuid
numbers = itertools.count(1)
def make_app(store):
    app, issued = FastAPI(), set()

    @app.post("/conversations")
    async def start():
        issued.add(id := {id})
        await weather.conversation(store, id).reset()
        return dict(id=id)

    @app.post("/conversations/{{id}}/messages")
    async def send(id: str, message: Message):
        if {unknown}:
            {refuse} HTTPException(status_code=404, detail="Unknown.")
        return (await weather.conversation(store, id).send(message.text)).to_json()

    return app
"""


def reader(lines="iter(lines)", data="next(lines)[6:]", error="data['detail']", end="raise RuntimeError('Cut off.')"):
    return f"""
def read_reply(lines, show):
    lines = {lines}
    for line in lines:
        if line.startswith("event"):
            data = json.loads({data})
            if line.endswith("turn"):
                return data
            if line.endswith("error"):
                raise RuntimeError({error})
            show(data["text"])
    {end}
"""


CALLED, NAME = "getattr(event, 'name', '') == 'tool_called'", "'[' + event.item.raw_item.name + ']'"

SENDER = """
def said(error):
    return str(error) if isinstance(error, ConversationError) else "Sorry."

async def stream_turn(conversation, text):
    def event(name, **data):
        return "event: " + name + "\\ndata: " + json.dumps(data) + "\\n\\n"
    pieces = []
    task = asyncio.create_task(conversation.send(text, pieces.append))
    while pieces or not task.done():
        if pieces:
            yield event("text", text=pieces.pop(0))
        else:
            await asyncio.sleep(0.01)
    if error := task.exception():
        yield event("error", status=409 if isinstance(error, ConversationError) else 502, detail=said(error))
    else:
        yield event("turn", **task.result().to_json())
"""

ANSWERS = {
    "narrate_tools": {
        "right": [narrate(CALLED, NAME)],
        "wrong": [
            (narrate(CALLED, "'[get_weather]'"), "event's own name"),
            (
                "seen = []" + narrate(f"{CALLED} and {NAME} not in seen", f"seen.append({NAME}) or seen[-1]"),
                "as it happens",
            ),
            (narrate(CALLED, "event.item.raw_item.name"), "I expected '[get_weather]"),
            (narrate("event.name == 'tool_called'", NAME), "Not every event"),
        ],
    },
    "private_conversations": {
        "right": [app(), app(id="secrets.token_urlsafe(12)")],
        "wrong": [
            (app(id="str(len(issued))"), "could be guessed"),
            (app(id="str(len(issued)).zfill(32)"), "very similar"),
            (app(id="hashlib.sha256(bytes(len(issued))).hexdigest()"), "calculate the ids"),
            (app(id="random.randbytes(16).hex()"), "calculate the ids"),
            (app(id="hashlib.sha256(str(time.time()).encode()).hexdigest()"), "calculate the ids"),
            (app(id="hashlib.md5(str(next(numbers)).encode()).hexdigest()"), "only looks random"),
            (app(unknown="len(id) < 16"), "only looks like one of yours"),
            (app().replace("return (await", "(await"), "does not hold the reply"),
            (app(unknown="id not in issued"), "a second worker"),
            (app(refuse="return"), "raise a 404"),
        ],
    },
    "read_the_stream": {
        "right": [reader()],
        "wrong": [
            (reader(lines="iter(list(lines))"), "as it comes"),
            (reader(data="next(lines).split('data: ')[1]"), "only that beginning"),
            (reader(error="'Oops'"), "the event's detail"),
            (reader(end="return None"), "no turn event"),
            (reader(error="data"), "the event's detail"),
            (reader(end="raise RuntimeError"), "has no message"),
            (reader(end="if 'line' in locals(): raise RuntimeError('Cut off.')"), "no lines at all"),
            (reader().replace('line.startswith("event")', 'line and line[0] != ":"'), "Take only `data: ` lines"),
            (reader().replace('line.endswith("error")', '"error" in line + str(data)'), "KeyError"),
        ],
    },
    "stream_a_turn": {
        "right": [SENDER],
        "wrong": [
            (SENDER.replace("    while", "    await asyncio.wait([task])\n    while"), "held back"),
            (SENDER.replace("pieces or not", "not"), "a text event for each"),
            (SENDER.replace("json.dumps(data)", "str(data)"), "not JSON"),
            (SENDER.replace('"Sorry."', "str(error)"), "sentence of your own"),
            (SENDER.replace("409", "502"), "the status 409"),
            (SENDER.replace("str(error) if", "'No.' if"), "written for the user"),
            (SENDER.replace("task.exception()", "None"), "came out of your stream"),
        ],
    },
}
