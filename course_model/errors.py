"""The error that this package raises on purpose."""


class ModelError(Exception):
    """Says what happened, why, and the next step. A command to type stands in backticks, as in `course model pull`."""


class InvalidRequest(ModelError):
    """A request that the embedding model or the reranker cannot answer as it stands."""
