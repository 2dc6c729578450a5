"""The answer to a confirm card, and the saves that make its call run at most once."""
