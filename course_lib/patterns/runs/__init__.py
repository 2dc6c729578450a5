"""One turn of a conversation as a run of the SDK: its input, servers, guardrails, outcome and next state."""
