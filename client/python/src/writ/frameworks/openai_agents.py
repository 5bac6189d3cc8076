"""A guarded tool for the OpenAI Agents SDK. It pauses as an interruption, in a run that is inside a `Workflow`."""

from __future__ import annotations

import json
import logging
from contextvars import ContextVar
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    RunContextWrapper,
    RunResult,
    RunResultStreaming,
    RunState,
    ToolApprovalItem,
    default_tool_error_function,
)
from agents.function_schema import function_schema
from agents.tool_context import ToolContext
from pydantic import ValidationError

from writ._errors import Refusal
from writ.frameworks._guard import Guard, Pause

__all__ = ["Workflow", "as_tool", "pauses"]

_current: ContextVar[Workflow | None] = ContextVar("writ_workflow", default=None)


class Workflow:
    """Holds the pauses of one run, for which the SDK's state has no place. Run the agent inside its `with` block.

    `session` is for the actions that name none. A restored run has its own again.
    """

    def __init__(self, session: str | None = None) -> None:
        self._session = session
        self._steps: dict[str, str | Pause] = {}

    def __enter__(self) -> Workflow:
        self._before = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._before)

    def save(self, result: RunResult | RunResultStreaming, **options: Any) -> str | None:
        """Returns a paused run as JSON text, or None if it has ended. `options` go to `RunState.to_json`."""
        if not result.interruptions:
            return None
        waiting = {call_id: step for call_id, step in self._steps.items() if not isinstance(step, str)}
        return json.dumps({"state": result.to_state().to_json(**options), "session": self._session, "pauses": waiting})

    async def restore(self, agent: Agent[Any], saved: str, **options: Any) -> RunState[Any]:
        """Returns the state that wakes a saved run. `options` go to `RunState.from_json`.

        A call that nobody has answered pauses the run again, and so does any interruption that is not Writ's.
        """
        run = json.loads(saved)
        self._session, self._steps = self._session or run["session"], run["pauses"]
        state: RunState[Any] = await RunState.from_json(agent, run["state"], **options)
        for item in state.get_interruptions():
            pause, guard = run["pauses"].get(item.call_id), _guard_of(item)
            # A guarded call has no pause if its arguments were not JSON, for which the SDK stops by itself.
            if guard and not (pause and await guard._drive(guard._waiting(pause))):
                state.approve(item)  # This lets the tool look at the answer, whatever it is.
        return state


def pauses(saved: str) -> list[Pause]:
    """Lists the calls of a saved run that wait for Writ."""
    return list(json.loads(saved)["pauses"].values())


def as_tool(guard: Guard, name: str, description: str) -> FunctionTool:
    """Returns a tool for an `Agent`. Outside a `Workflow`, what needs an approval is refused."""
    # Not `function_tool`: when validation alters an argument, that pauses without calling `needs_approval`.
    tool = _Tool(guard, name, description)
    return FunctionTool(name, description, tool.schema.params_json_schema, tool.invoke, needs_approval=tool)


class _Tool:
    def __init__(self, guard: Guard, name: str, description: str) -> None:
        def shape() -> None: ...

        guard._shape(shape, name, description, "tool_context", ToolContext[Any])
        self.guard, self.schema = guard, function_schema(shape)

    async def __call__(self, _: RunContextWrapper[Any], given: dict[str, Any], call_id: str) -> bool:
        """Is the tool's `needs_approval`. The SDK can pause only before a tool starts, so this is what asks Writ."""
        if (workflow := _current.get()) is None:
            return False
        if call_id not in workflow._steps:
            try:
                arguments = self._read(json.dumps(given))
            except ValidationError:
                return False  # `invoke` tells the model.
            if step := await self.guard._drive(self.guard._ask(arguments, workflow._session)):
                workflow._steps[call_id] = step
        pause = workflow._steps.get(call_id)
        return isinstance(pause, dict) and await self.guard._drive(self.guard._waiting(pause))

    async def invoke(self, context: ToolContext[Any], given: str) -> str:
        guard, workflow = self.guard, _current.get() or Workflow()
        step = workflow._steps.pop(context.tool_call_id, None)
        if step is None:
            try:
                step = await guard._drive(guard._start(self._read(given), workflow._session, can_pause=False))
            except Exception as error:  # From the arguments or the plan, and treated as `function_tool` would.
                logging.getLogger("writ").error("%r did not start: %s", context.tool_name, type(error).__name__)
                return default_tool_error_function(context, error)
        elif not isinstance(step, str):
            step = await guard._drive(guard._resume(step, self._read(given)))
        if not isinstance(step, str):
            raise Refusal("APPROVAL_PENDING", "the call was let through, but Writ has no approval: wake the run later")
        return step

    def _read(self, given: str) -> dict[str, Any]:
        return self.schema.to_call_args(self.schema.params_pydantic_model.model_validate_json(given or "{}"))[1]


def _guard_of(item: ToolApprovalItem) -> Guard | None:
    for tool in item.agent.tools:
        if isinstance(tool, FunctionTool) and tool.name == item.name and isinstance(tool.needs_approval, _Tool):
            return tool.needs_approval.guard
    return None
