"""What the readers of amounts and of dates share."""

import unicodedata


class Unclear(ValueError):
    """What was typed is impossible, or has more than one reading. The text is a question for the user."""


def plain(text: object) -> str:
    """Lower case, with single spaces, and with full-width digits and signs made ordinary."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().replace("−", "-").split())
