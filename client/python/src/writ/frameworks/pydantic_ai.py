"""A guarded tool for Pydantic AI. It pauses as a deferred call, so list `DeferredToolRequests` in `output_type`."""

import json
from typing import Any, TypedDict

from pydantic_ai import (
    AgentRunResult,
    ApprovalRequired,
    DeferredToolRequests,
    DeferredToolResults,
    ModelMessage,
    ModelMessagesTypeAdapter,
    RunContext,
    Tool,
)

from writ.frameworks._guard import Guard, Pause

__all__ = ["Restored", "as_tool", "pauses", "restore", "save"]


def as_tool(guard: Guard, name: str, description: str) -> Tool[Any]:
    """Returns a tool for an `Agent`. The action's `session` is by default the run's `conversation_id`."""

    async def call(run_context: RunContext[Any], **arguments: Any) -> str:
        step: str | Pause | None = (run_context.tool_call_metadata or {}).get("writ")
        if step is None:
            step = await guard._drive(guard._start(arguments, run_context.conversation_id))
        if not isinstance(step, str):
            step = await guard._drive(guard._resume(step, arguments))
        if isinstance(step, str):
            return step
        raise ApprovalRequired(metadata={"writ": step})

    guard._shape(call, name, description, "run_context", RunContext[Any])
    return Tool(call, takes_ctx=True, description=description)


def save(result: AgentRunResult[Any]) -> str | None:
    """Returns a paused run as JSON text, to keep until it wakes. A run that has ended gives None."""
    if not isinstance(result.output, DeferredToolRequests):
        return None
    waiting = {call_id: about["writ"] for call_id, about in result.output.metadata.items() if "writ" in about}
    return json.dumps({"messages": json.loads(result.all_messages_json()), "pauses": waiting})


def pauses(saved: str) -> list[Pause]:
    """Lists the calls of a saved run that wait for Writ."""
    return list(json.loads(saved)["pauses"].values())


class Restored(TypedDict):
    """Arguments for `Agent.run` and its kin. Add the results of any deferred calls of your own."""

    message_history: list[ModelMessage]
    deferred_tool_results: DeferredToolResults


def restore(saved: str) -> Restored:
    """Returns the arguments that wake a saved run. A call that nobody has answered pauses it again."""
    run = json.loads(saved)
    results = DeferredToolResults()
    for call_id, pause in run["pauses"].items():
        results.approvals[call_id], results.metadata[call_id] = True, {"writ": pause}
    messages = ModelMessagesTypeAdapter.validate_json(json.dumps(run["messages"]))
    return Restored(message_history=messages, deferred_tool_results=results)
