"""Where a stream was cut, so that its replay comes in the same pieces.

A recording's `pieces` are runs, in the order of their coming. Each names one `text` of the reply, and gives the
`lengths` of its next pieces. The words are stored once, in the reply, so no secret can hide between two pieces.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby

from course_model.api import completions
from course_model.api.assembly import TEXTS
from course_model.api.completions import Json

Text = tuple[str, int, int]  # A field or a kind of event, the place of its call or item, and the place of its part.

# For each kind of event that carries a piece: the item's list of parts, the event's index into it, and the field.
_EVENTS = {
    "response.output_text.delta": ("content", "content_index", "text"),
    "response.refusal.delta": ("content", "content_index", "refusal"),
    "response.reasoning_text.delta": ("content", "content_index", "text"),
    "response.reasoning_summary_text.delta": ("summary", "summary_index", "text"),
    "response.function_call_arguments.delta": ("", "", "arguments"),
}


def measure(stream: Iterable[Json]) -> list[Json]:
    """The runs of a stream of chunks or events."""
    calls: dict[object, int] = {}
    pieces = [piece for part in stream for piece in _pieces_in(part, calls)]
    runs = groupby(pieces, key=lambda piece: piece[0])
    return [{"text": list(text), "lengths": [len(words) for _, words in run]} for text, run in runs]


def is_valid(runs: object) -> bool:
    def is_run(run: object) -> bool:
        match run:
            case {"text": [str(), int(), int()], "lengths": list(lengths)}:
                return all(isinstance(length, int) and length >= 0 for length in lengths)
        return False

    return isinstance(runs, list) and all(map(is_run, runs))


def recut(stream: list[Json], runs: list[Json]) -> list[Json]:
    """The stream of a whole reply, with its texts cut as `runs` say."""
    return _recut_events(stream, runs) if "type" in stream[0] else _recut_chunks(stream, runs)


def _pieces_in(part: Json, calls: dict[object, int]) -> Iterator[tuple[Text, str]]:
    """`calls` gives each call's index its place in the reply."""
    if (kind := part.get("type")) in _EVENTS and isinstance(part.get("delta"), str):
        yield (kind, part.get("output_index") or 0, part.get(_EVENTS[kind][1]) or 0), part["delta"]
    for delta in (each.get("delta") or {} for each in part.get("choices") or [] if not each.get("index")):
        yield from (((name, 0, 0), delta[name]) for name in TEXTS if isinstance(delta.get(name), str))
        for call in delta.get("tool_calls") or []:
            if isinstance(arguments := (call.get("function") or {}).get("arguments") or "", str):
                yield ("tool_calls", calls.setdefault(call.get("index"), len(calls)), 0), arguments


def _cut(texts: dict[Text, str], runs: list[Json]) -> Iterator[tuple[Text, str]]:
    """A text's last piece takes all that is left, since a secret in it may now have another length."""
    lengths = [(text, n) for run in runs if (text := tuple(run["text"])) in texts for n in run["lengths"]]
    left, starts = Counter(text for text, _ in lengths), Counter[Text]()
    for text, length in lengths:
        left[text] -= 1
        words = texts[text][starts[text] : starts[text] + length if left[text] else None]
        starts[text] += length
        if words or not length:
            yield text, words


def _recut_chunks(stream: list[Json], runs: list[Json]) -> list[Json]:
    """Each chunk of the given stream has at most one piece, and each call comes whole."""
    calls: dict[object, int] = {}
    carried = [next(_pieces_in(chunk, calls), None) for chunk in stream]
    texts: defaultdict[Text, str] = defaultdict(str, {(name, 0, 0): "" for name in TEXTS})
    for text, words in filter(None, carried):
        texts[text] += words
    chunk_of = {piece[0]: chunk for piece, chunk in zip(carried, stream, strict=True) if piece}
    cut, recut_texts = [], set()
    for text, words in _cut(texts, runs):
        if text[0] != "tool_calls":
            cut.append(completions.text_chunk(words, text[0]))
        else:
            (whole,) = chunk_of[text]["choices"][0]["delta"]["tool_calls"]
            call = {"index": whole["index"], "function": {}} if text in recut_texts else whole
            cut.append(completions.calls_chunk(call | {"function": call["function"] | {"arguments": words}}))
        recut_texts.add(text)
    rest = [chunk for piece, chunk in zip(carried, stream, strict=True) if not piece or piece[0] not in recut_texts]
    return cut + rest


def _recut_events(stream: list[Json], runs: list[Json]) -> list[Json]:
    """A text's pieces go just before the first event that ends its part or its item."""
    items, texts = stream[-1]["response"]["output"], dict[Text, str]()
    for kind, place, part in (run["text"] for run in runs):
        with suppress(LookupError, TypeError):  # A server may number its events as it likes.
            parts, _, name = _EVENTS[kind]
            texts[kind, place, part] = (items[place][parts][part] if parts else items[place])[name]
    waiting, events = list(_cut(texts, runs)), []
    for event in stream:
        if any(text in texts for text, _ in _pieces_in(event, {})):
            continue
        if event["type"].endswith(".done"):
            place, part = event["output_index"], event.get("content_index")
            due = [piece for piece in waiting if piece[0][1] == place and part in (None, piece[0][2])]
            waiting = [piece for piece in waiting if not (piece[0][1] == place and part in (None, piece[0][2]))]
            events += [_event(text, words, items[place]) for text, words in due]
        events.append(event)
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def _event(text: Text, words: str, item: Json) -> Json:
    kind, place, part = text
    event = {"type": kind, "delta": words, "output_index": place, "item_id": item.get("id") or ""}
    event |= {index: part} if (index := _EVENTS[kind][1]) else {}
    return event | ({"logprobs": []} if kind == "response.output_text.delta" else {})
