"""The call to the SDK's Runner, with a conversation's config, hooks and streaming."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Any

from agents import Agent, ModelSettings, RunConfig, Runner, RunResultStreaming, RunState, exceptions

from course_wire.exchanges.usage import count_run
from course_wire.window import trim_report

from ..callbacks.dispatch import watch
from ..protocol import OnText
from ..team import members
from . import guardrails
from .model_input import InputTrimmer
from .options import Options
from .steps import Observer, Result


def config_for(agent: Agent[Any], options: Options) -> RunConfig:
    """A copy of the conversation's run config, for one run. A stream reports its usage only if asked."""
    config = replace(options.run_config or RunConfig())
    if all(each.model_settings.include_usage is not False for each in members(agent)):
        config.model_settings = ModelSettings(include_usage=True).resolve(config.model_settings)
    return config


def observer_for(starter: Agent[Any], items: list[Any], options: Options) -> Observer:
    """A run's hooks. An agent that is handed the conversation checks the turn's `items` before it is sent them."""
    observer, passed = Observer(), [*guardrails.on_input(options), *starter.input_guardrails]
    observer.before_handoff = guardrails.InputCheck(items, passed).before_handoff
    return observer


async def run(
    agent: Agent[Any],
    given: list[Any] | RunState[Any, Any],
    context: Any,
    config: RunConfig,
    options: Options,
    observer: Observer,
    on_text: OnText | None = None,
) -> Result:
    """Call the SDK's Runner. It streams only if someone is listening."""

    def handle(handler: Any, failure: Any) -> Any:
        observer.handled = True
        return handler(failure)

    outer = trim_report.get()
    config.call_model_input_filter = observer.trimmer = InputTrimmer(options.window, config.call_model_input_filter)
    handlers = {kind: partial(handle, handler) for kind, handler in (options.error_handlers or {}).items()}
    kwargs: dict[str, Any] = {"run_config": config, "max_turns": options.max_turns, "error_handlers": handlers}
    try:
        with watch(observer.callbacks.append), guardrails.blocking_input(agent, config):
            result: Result
            if on_text is None:
                result = await Runner.run(agent, given, context=context, hooks=observer, **kwargs)
            else:
                result = Runner.run_streamed(agent, given, context=context, hooks=observer, **kwargs)
                await _stream_text(result, on_text)
        observer.usage = result.context_wrapper.usage
        return result
    except (exceptions.ModelBehaviorError, exceptions.ModelRefusalError) as error:
        raise observer.trimmer.user_error(error, not guardrails.checks_output(agent, options)) from error.__cause__
    except AttributeError as error:
        if options.variables or options.supplied is not None or not str(error).startswith("'NoneType'"):
            raise
        error.args = (f"{error}. If that is the run context, give the conversation its class: variables=YourClass.",)
        raise
    finally:
        trim_report.set(outer)
        count_run(observer.usage)


async def _stream_text(result: RunResultStreaming, on_text: OnText) -> None:
    gap = ""
    has_spoken = False
    try:
        async for event in result.stream_events():
            if event.type != "raw_response_event":
                continue
            if event.data.type == "response.output_text.delta" and event.data.delta:
                on_text(gap + event.data.delta)
                gap, has_spoken = "", True
            elif event.data.type == "response.completed" and has_spoken:
                gap = "\n\n"
    finally:
        if not result.is_complete:
            result.cancel()
    if (task := asyncio.current_task()) and task.cancelling():  # A stream that is cancelled can just stop.
        raise asyncio.CancelledError
