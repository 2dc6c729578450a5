"""Keeping secrets out of what is shown or saved. Nothing here is applied to a reply on its way to the program."""

from .hiding import HIDDEN, hide_secrets

__all__ = ["HIDDEN", "hide_secrets"]
