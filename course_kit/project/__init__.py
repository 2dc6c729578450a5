"""Commands for an agent of one's own: `new`, `chat`, `serve` and `xray`, and the pytest plugin."""
