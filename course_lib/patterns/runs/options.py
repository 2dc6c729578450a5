"""How a conversation's turns are run: their run context and variables, and what is passed on to the SDK."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, make_dataclass
from functools import cached_property, lru_cache
from typing import Any

from agents import Agent, RunConfig, RunErrorHandlers
from pydantic import PydanticSchemaGenerationError, TypeAdapter, ValidationError, create_model

from ..storage.state import State, StoreError
from ..team import names_in
from .model_input import Window

REFUSAL = "Sorry, I can't help with that."


@dataclass(frozen=True)
class Options:
    """A conversation's settings. `variables` is the run context's class, and `supplied` its unstored `context`."""

    variables: type[Any] | None = None
    window: Window = "model"
    captions: Callable[[str], Mapping[str, str] | None] | None = None  # A card's, from the id of its call.
    supplied: Any = field(default=None, repr=False)
    run_config: RunConfig | None = None
    max_turns: int | None = 10
    error_handlers: RunErrorHandlers[Any] | None = None
    refusal: str = REFUSAL
    root: Agent[Any] | None = None
    show_variables: bool = True

    @cached_property
    def _unstored(self) -> dict[str, Any]:
        given, names = self.supplied if self.variables and self.supplied is not None else {}, names_in(self.variables)
        if not isinstance(given, Mapping) or not given.keys() <= set(names):
            raise TypeError(f"With variables, `context` is a dict that fills some of their fields: {', '.join(names)}.")
        return dict(given)

    @property
    def _adapter(self) -> TypeAdapter[Any]:
        kind: Any = self.variables
        return _adapter_for(kind, tuple(self._unstored))

    def context(self, state: State) -> Any:
        """The run context of one turn. A variable that was never stored has its default."""
        try:
            return self._adapter.validate_python(state.variables | self._unstored) if self.variables else self.supplied
        except ValidationError as error:
            names = ", ".join(str(problem["loc"][0]) for problem in error.errors() if problem["loc"])
            raise StoreError(
                f"These variables have no value of their declared type: {names}. "
                "Give each a default, and set it only to that type; or start a new conversation."
            ) from error

    def values(self, context: Any) -> dict[str, Any]:
        """The variables as JSON. A value that could not be read back fails this turn, and not every later one."""
        if self.variables is None:
            return {}
        values = self._adapter.dump_python(context, mode="json", exclude=set(self._unstored), warnings=False)
        self.context(State(variables=values))
        return dict(values)

    def stored(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        """The variables without the supplied fields, which a row saved before they were supplied may hold."""
        return {name: value for name, value in variables.items() if name not in self._unstored}

    def changes(self, before: Mapping[str, Any], context: Any) -> dict[str, Any]:
        """The variables that differ from those `before`, but for any whose value could not be read back."""
        if self.variables is None:
            return {}
        now = self._adapter.dump_python(context, mode="json", exclude=set(self._unstored), warnings=False, fallback=str)
        changed = {name: value for name, value in now.items() if name not in before or value != before[name]}
        try:
            self._adapter.validate_python(now | self._unstored)
        except ValidationError as error:
            wrong = {problem["loc"][0] for problem in error.errors() if problem["loc"]} or set(changed)
            return {name: value for name, value in changed.items() if name not in wrong}
        return changed

    def merged(self, stored: Mapping[str, Any], context: Any) -> dict[str, Any]:
        """A row's variables after a run. One that is no longer declared keeps its value."""
        values, declared = self.values(context), names_in(self.variables)
        if not self.show_variables:  # One may be a key, so only those that a tool has changed are saved.
            defaults = self.values(self.context(State()))
            values = {name: value for name, value in values.items() if name not in defaults or value != defaults[name]}
        return {name: value for name, value in stored.items() if name not in declared} | values

    def shown(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        """The variables that a user may see: the declared ones, and no others that a row may hold."""
        declared = names_in(self.variables) if self.show_variables else []
        is_open = self.show_variables and getattr(self.variables, "model_config", {}).get("extra") == "allow"
        return {name: value for name, value in self.stored(variables).items() if is_open or name in declared}


@lru_cache(maxsize=64)  # A service opens a conversation for every request.
def _adapter_for(kind: Any, supplied: tuple[str, ...]) -> TypeAdapter[Any]:
    """The variables' adapter. A supplied field is declared again as `Any`, so it is neither checked nor copied."""
    loose: dict[str, Any] = dict.fromkeys(supplied, Any)
    if loose and hasattr(kind, "__dataclass_params__"):
        frozen = kind.__dataclass_params__.frozen
        kind = make_dataclass(kind.__name__, loose.items(), bases=(kind,), kw_only=True, frozen=frozen)
    elif loose:
        kind = create_model(kind.__name__, __base__=kind, **loose)
    try:
        return TypeAdapter(kind)
    except PydanticSchemaGenerationError as error:
        raise TypeError('A variable cannot be stored. Supply that field instead: context={"name": ...}.') from error
