"""Putting the transport under the SDK: for good with `connect()`, or for a block with `scripted()` and `cassette()`."""
