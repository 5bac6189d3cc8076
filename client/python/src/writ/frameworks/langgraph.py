"""A guarded tool for LangGraph. It pauses with `interrupt`, and `graph.invoke(None, config)` wakes it."""

import hashlib
from collections.abc import Iterable
from typing import Annotated, Any

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple, empty_checkpoint
from langgraph.config import get_config
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.types import Interrupt, interrupt

from writ._transport import finish
from writ.frameworks._guard import Arguments, Guard, Pause, unknown

__all__ = ["as_tool", "pauses"]


def as_tool(guard: Guard, name: str, description: str) -> BaseTool:
    """Returns a tool for `ToolNode` and `bind_tools`. The action's `session` is by default the thread's id."""

    def blocking(tool_call_id: str, **arguments: Any) -> str:
        return finish(_call(guard, tool_call_id, arguments))

    async def asynchronous(tool_call_id: str, **arguments: Any) -> str:
        return await _call(guard, tool_call_id, arguments)

    for call in blocking, asynchronous:
        guard._shape(call, name, description, "tool_call_id", Annotated[str, InjectedToolCallId])
    if guard._blocking:
        return StructuredTool.from_function(blocking)
    return StructuredTool.from_function(coroutine=asynchronous)


def pauses(interrupts: Iterable[Interrupt]) -> list[Pause]:
    """Picks the calls that wait for Writ from `graph.get_state(config).interrupts`."""
    return [each.value["writ"] for each in interrupts if isinstance(each.value, dict) and "writ" in each.value]


async def _call(guard: Guard, call_id: str, arguments: Arguments) -> str:
    config = get_config()["configurable"]
    thread = config.get("thread_id")
    session = None if thread is None else str(thread)
    if not isinstance(saver := config.get(CONFIG_KEY_CHECKPOINTER), BaseCheckpointSaver):
        return str(await guard._start(arguments, session, can_pause=False))

    record = _Record(saver, config, call_id, guard._blocking)
    if (step := await record.read()) is None:
        # If the process dies in a permitted execution, this is the answer that the next one finds.
        step = await guard._start(arguments, session, before_permitted=lambda: record.write(unknown()))
        await record.write(step)
    if not isinstance(step, str) and isinstance(step := await guard._resume(step, arguments), str):
        await record.write(step)
    while not isinstance(step, str):
        interrupt({"writ": step})  # It returns once for each value that the node was resumed with. None approves.
    return step


class _Record:
    """How far one call has come: its pause or its answer, in a namespace of its own in the thread's checkpoints.

    LangGraph runs a node again from its top, with all its tool calls. A `@task` would not do as a record, since
    it is saved in the background, and is found by an order of calls that ToolNode's threads do not keep.
    """

    def __init__(self, saver: BaseCheckpointSaver[Any], config: dict[str, Any], call_id: str, blocking: bool) -> None:
        # Some models use a call's id again in a later turn, so the node's run is part of the name.
        name = hashlib.sha256(f"{config['checkpoint_ns']}\n{call_id}".encode()).hexdigest()[:32]
        self._at: RunnableConfig = {"configurable": {"thread_id": config["thread_id"], "checkpoint_ns": f"writ:{name}"}}
        self._saver, self._blocking = saver, blocking
        self._count = 0
        self._version: Any = None

    async def read(self) -> str | Pause | None:
        found: CheckpointTuple | None
        found = self._saver.get_tuple(self._at) if self._blocking else await self._saver.aget_tuple(self._at)
        if found is None:
            return None
        self._count, self._version = found.metadata["step"], found.checkpoint["channel_versions"]["writ"]
        step: str | Pause = found.checkpoint["channel_values"]["writ"]
        return step

    async def write(self, step: str | Pause) -> None:
        self._count, self._version = self._count + 1, self._saver.get_next_version(self._version, None)
        checkpoint = empty_checkpoint()
        # The greatest id is the latest. LangGraph's own ids come from a clock, which another machine may have behind.
        checkpoint["id"] = f"{self._count:08x}-0000-6000-8000-000000000000"
        checkpoint["channel_values"], checkpoint["channel_versions"] = {"writ": step}, {"writ": self._version}
        put = self._saver.put if self._blocking else self._saver.aput
        done = put(self._at, checkpoint, {"source": "update", "step": self._count}, checkpoint["channel_versions"])
        if not isinstance(done, dict):
            await done
