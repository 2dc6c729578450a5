"""An exchange that was asked on the Responses API and answered on Chat Completions, put back in the asker's terms."""

from dataclasses import replace

from course_model.api import responses
from course_model.api.completions import Json

from .exchange import Exchange
from .summary import ending


def as_asked(exchange: Exchange, asked: Json) -> Exchange:
    """The exchange with the request that the SDK wrote and the response that it read. Any other is left as it is."""
    if "messages" in asked:
        return exchange
    if "messages" in exchange.request:
        exchange = replace(exchange, request=_as_sent(asked, exchange.request))
    if exchange.response and "choices" in exchange.response:
        thinking = exchange.thinking or (exchange.message or {}).get("reasoning_content") or ""
        response = responses.as_response(exchange.response)
        exchange = replace(exchange, response=response, thinking=thinking, warning=ending(exchange))
    return exchange


def _as_sent(asked: Json, sent: Json) -> Json:
    """`asked`, with the model and limit that its translation was given, and without the turns that were left out."""
    request = {name: value for name, value in asked.items() if name != "builtin_max_tokens"}
    request |= {new: sent[old] for old, new in (("model", "model"), ("max_tokens", "max_output_tokens")) if old in sent}
    if isinstance(items := asked.get("input"), list):
        starts = [place for place, item in enumerate(items) if item.get("role") == "user"]
        if 0 < (kept := sum(message["role"] == "user" for message in sent["messages"])) < len(starts):
            system = [item for item in items[: starts[-kept]] if item.get("role") in ("system", "developer")]
            request["input"] = [*system, *items[starts[-kept] :]]
    return request
