"""One run of the SDK for a conversation: what goes in, what guards it, and what comes out as a `Turn`."""
