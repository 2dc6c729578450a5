"""Reranking: the requests and replies that Cohere, vLLM and llama.cpp share, and the built-in model that answers."""

from ..api.completions import Json
from ..errors import InvalidRequest
from .files import RERANKER

TITLE = "Rerank"
PATH = "/rerank"
MODEL = RERANKER
MAX_DOCUMENTS = 200  # Each is one run of the model, and nobody else is answered meanwhile.


def is_request(body: Json) -> bool:
    return "query" in body and not body.keys() & {"messages", "input"}  # A provider may add that key to another API.


def is_reply(reply: Json) -> bool:
    rows = reply.get("results")
    if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)):
        return False
    return all(
        isinstance(row.get("index"), int) and isinstance(row.get("relevance_score"), int | float) for row in rows
    )


def texts_of(request: Json) -> list[tuple[str, object]]:
    documents = request.get("documents")
    listed = documents if isinstance(documents, list) else [documents]
    return [("query", request.get("query")), *((f"text {index}", text) for index, text in enumerate(listed))]


def describe_reply(reply: Json) -> tuple[str, str]:
    return "scores", "; ".join(f"text {row['index']}: {row['relevance_score']:.2f}" for row in reply["results"])


def answer(request: Json) -> Json:
    query, documents, top_n = _validated(request)
    scores, tokens = MODEL.load().score(query, documents)
    best = sorted(range(len(scores)), key=lambda index: -scores[index])[:top_n]
    results = [{"index": index, "relevance_score": round(scores[index], 3)} for index in best]
    return {"model": MODEL.name, "results": results, "usage": {"prompt_tokens": tokens, "total_tokens": tokens}}


def _validated(request: Json) -> tuple[str, list[str], int | None]:
    query, documents, top_n = (request.get(name) for name in ("query", "documents", "top_n"))
    if (model := request.get("model", MODEL.name)) != MODEL.name:
        raise InvalidRequest(
            f"The built-in reranker is {MODEL.name}, and it cannot stand in for {model}: their scores differ.\n"
            f'Ask for "model": "{MODEL.name}", or name a provider that has the other in .env.'
        )
    if not (isinstance(query, str) and query.strip()):
        raise InvalidRequest("`query` must be a text that is not empty.")
    if not (isinstance(documents, list) and documents and all(isinstance(text, str) for text in documents)):
        raise InvalidRequest("`documents` must be a list of one or more texts.")
    if len(documents) > MAX_DOCUMENTS:
        raise InvalidRequest(
            f"There are {len(documents):,} documents; the most is {MAX_DOCUMENTS}. Search, then rerank the best."
        )
    if top_n is not None and (type(top_n) is not int or top_n < 1):
        raise InvalidRequest("`top_n` must be a whole number, 1 or more.")
    return query, documents, top_n
