"""The SDK's upload of traces to OpenAI, which is on until someone turns it off."""

import agents
from agents.tracing import get_trace_provider
from agents.tracing.processors import BackendSpanExporter


def stop_trace_upload() -> None:
    """Remove each trace processor that uploads to OpenAI. The others stay, so tracing still works on this computer."""
    for processor in get_trace_provider().get_processors():
        if isinstance(getattr(processor, "_exporter", None), BackendSpanExporter):
            agents.remove_trace_processor(processor)
