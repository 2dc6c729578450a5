"""Code for a notebook's cell that makes the ledger `app` answer each message in REPLIES with a script."""

SCRIPT_THE_APP = """
real_send = app.send

async def send(text, on_text=None):
    intent, reply = REPLIES[text]
    with scripted(json.dumps({"intent": intent, "standalone": None}), reply):
        return await real_send(text, on_text)

app.send = send
"""
