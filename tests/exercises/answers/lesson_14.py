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
import hashlib, random, uuid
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

ANSWERS = {
    "narrate_tools": {
        "right": [narrate(CALLED, NAME)],
        "wrong": [
            (narrate(CALLED, "'[get_weather]'"), "event's own name"),
            (narrate(CALLED, "event.item.raw_item.name"), "I expected '[get_weather]"),
            (narrate("event.name == 'tool_called'", NAME), "Not every event"),
        ],
    },
    "private_conversations": {
        "right": [app(), app(id="secrets.token_urlsafe(12)")],
        "wrong": [
            (app(id="str(len(issued))"), "could be guessed"),
            (app(id="str(len(issued)).zfill(32)"), "much alike"),
            (app(id="hashlib.sha256(bytes(len(issued))).hexdigest()"), "work the ids out"),
            (app(id="random.randbytes(16).hex()"), "work the ids out"),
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
            (reader(end="return None"), "no receipt"),
        ],
    },
}
