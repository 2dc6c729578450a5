"""X-ray outside a notebook: `course xray` for a cassette, and `--xray` for `chat` and `serve`."""
