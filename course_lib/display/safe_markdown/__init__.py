"""A model's Markdown as HTML that is safe in a page: no raw HTML, no script in a link, and nothing fetched.

The notebook's chat and the service's page both show what these functions make.
"""

from .direction import direction_of, has_right_to_left
from .drafts import draft_html
from .rendering import plain_html, to_html

__all__ = ["direction_of", "draft_html", "has_right_to_left", "plain_html", "to_html"]
