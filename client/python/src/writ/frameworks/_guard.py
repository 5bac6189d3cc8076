"""What a guarded call does, whichever framework makes it. An answer is JSON text for the model."""

import asyncio
import inspect
import json
import logging
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypedDict, TypeVar

import grpc

from writ._action import Effects, action_json
from writ._canonical import read
from writ._client import AsyncClient, Client
from writ._errors import CallFailed, Refusal, WritError, cut_short
from writ._phases import Approved, Phases, Plan, Preview, request_approval, status, withdraw
from writ._reply import done
from writ._transport import finish
from writ.v1 import request_pb2 as states
from writ.v1.receipt_pb2 import Receipt
from writ.v1.request_pb2 import Request

P = ParamSpec("P")
T = TypeVar("T")
Arguments: TypeAlias = Mapping[str, Any]

_STOP = "Do not call this tool for it again, and try no other route. Tell the person."


@dataclass(frozen=True)
class Permitted:
    """Leave to execute that the mandate gave by itself. Make the change conditional on `effects.state`."""

    effects: Effects
    receipt: Receipt
    charge_id: str = field(default="", repr=False)
    """For `Client.release`, or empty if nothing was charged. Keep it from the model."""


Allowed: TypeAlias = Approved | Permitted


class Pause(TypedDict):
    """A call that waits for a person. It is plain JSON, and holds no power to approve."""

    request_id: str
    approval_url: str
    summary: str
    expires_at: str
    session: str | None
    confirm_token: str


class Guard:
    """A tool's two functions under a mandate. It keeps nothing between calls.

    Args:
        client: A `Client` for plain functions, or an `AsyncClient` for `async` ones.
        plan: Says what would happen, and changes nothing. Its parameters are the tool's.
        execute: Does it. It takes an `Allowed`, then the same parameters.
        ttl: How many seconds a person has to answer.
        user_token: Returns the signed-in user's token, when the model calls. A resumed call needs none.
    """

    def __init__(
        self,
        client: Client | AsyncClient,
        mandate_id: str,
        plan: Callable[P, Plan | Awaitable[Plan]],
        execute: Callable[Concatenate[Allowed, P], object],
        *,
        ttl: float | None = None,
        user_token: Callable[[], str | None] = lambda: None,
    ) -> None:
        self._blocking = isinstance(client, Client)
        if self._blocking and (inspect.iscoroutinefunction(plan) or inspect.iscoroutinefunction(execute)):
            raise TypeError("async functions need an AsyncClient")
        if inspect.isgeneratorfunction(execute) or inspect.isasyncgenfunction(execute):
            raise TypeError("execute is a generator, so it would be reported as done without having run")
        self._parameters = list(inspect.signature(plan, eval_str=True).parameters.values())
        for parameter in self._parameters:
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"plan cannot take `{parameter}`: each parameter needs a name of its own in the schema")
        # Arguments that execute cannot take must fail before an approval is spent on them.
        inspect.signature(execute).bind(None, **{parameter.name: None for parameter in self._parameters})
        self._checker, self._mandate_id, self._user_token = client._checker, mandate_id, user_token
        self._phases = Phases(client._checker, mandate_id, ttl)
        self._transport = self._phases.transport
        self._plan: Callable[..., Any] = plan
        self._execute: Callable[..., Any] = execute

    def _shape(self, call: Callable[..., Any], name: str, description: str, given: str, annotation: object) -> None:
        """Makes call look as if it took `given`, which the framework fills in, and then the plan's parameters."""
        if any(parameter.name == given for parameter in self._parameters):
            raise TypeError(f"plan cannot take `{given}`: the framework fills that in")
        first = inspect.Parameter(given, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation)
        parameters = [first, *(own.replace(kind=own.KEYWORD_ONLY) for own in self._parameters)]
        call.__name__ = call.__qualname__ = name
        call.__doc__ = description
        call.__annotations__ = {p.name: p.annotation for p in parameters if p.annotation is not p.empty}
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]

    async def _drive(self, work: Coroutine[Any, Any, T]) -> T:
        """Runs one of the steps below from an event loop, which a blocking client must not hold up."""
        return await (asyncio.to_thread(finish, work) if self._blocking else work)

    async def _start(
        self,
        arguments: Arguments,
        session: str | None,
        *,
        can_pause: bool = True,
        before_permitted: Callable[[], Awaitable[None]] | None = None,
    ) -> str | Pause:
        """Makes a call for the first time.

        Give a pause to `_resume` before sleeping on it. A run that died unsaved may have opened the request, and
        if that was approved meanwhile, no event is to come.
        """
        user_token = self._user_token()  # Before the plan, during which other calls may run.
        try:
            plan = await self._work_out(arguments, session)
            decision = await self._checker.check(plan.action, user_token, mandate_id=self._mandate_id)
            if decision.outcome == "escalate" and can_pause:
                return await self._open(await self._phases.preview(plan, user_token))
            decision.require()
        except WritError as error:
            return _not_done(error)
        assert decision.receipt is not None
        if before_permitted:
            await before_permitted()
        try:
            leave = Permitted(plan.effects, decision.receipt, decision.charge_id)
            return _done("done", await self._transport.result(self._execute(leave, **arguments)))
        except Exception as error:
            return _raised(error)

    async def _ask(self, arguments: Arguments, session: str | None) -> str | Pause | None:
        """Is `_start` for a framework that must know beforehand whether to pause. None leaves the call to `_start`."""
        user_token = self._user_token()
        try:
            preview = await self._phases.preview(await self._work_out(arguments, session), user_token)
        except Exception:
            return None  # `_start` meets the same fault, at a point where the framework expects one.
        try:
            return await self._open(preview) if preview.decision.outcome == "escalate" else None
        except WritError as error:
            return _not_done(error)

    async def _open(self, preview: Preview) -> str | Pause:
        request = await request_approval(self._transport, preview, 0)
        if request.state not in (states.STATE_PENDING, states.STATE_APPROVED):
            return _ended(request)
        if request.repeats_state == states.STATE_GRANTED:
            # A model that was told "unknown" may well call again, and the work may well have been done.
            await self._withdraw(request.id)
            return unknown(request.repeats)
        return Pause(
            request_id=request.id,
            approval_url=request.url,
            summary=preview.message.effects.summary,
            expires_at=request.preview.expires_at.ToJsonString(),
            session=read(preview.message.action_json)["requested_by"].get("session"),
            confirm_token=preview.token,
        )

    async def _resume(self, pause: Pause, arguments: Arguments) -> str | Pause:
        """Goes on with a paused call, any number of times. It raises if Writ cannot be reached, so as to lose nothing.

        It never previews, and each Confirm has a fresh attempt id: one that outlived a crash would get its grant again.
        """
        request = await self._status(pause)
        if request.state == states.STATE_APPROVED:
            plan = await self._work_out(arguments, pause["session"])
            try:
                attempt = await self._phases.obtain(plan, pause["confirm_token"], None)
            except Refusal as refusal:
                if refusal.reason not in ("ALREADY_USED", "APPROVAL_PENDING"):
                    await self._withdraw(request.id)  # Or its approval would lie ready for some later call.
                    return _not_done(refusal)
                request = await self._status(pause)
            else:
                try:
                    ran = await self._phases.execute(attempt, lambda leave: self._execute(leave, **arguments))
                except Exception as error:
                    return _raised(error, request.id)
                return _done(**done(attempt.approved, *ran))
        return pause if request.state in (states.STATE_PENDING, states.STATE_APPROVED) else _ended(request)

    async def _waiting(self, pause: Pause) -> bool:
        return (await self._status(pause)).state == states.STATE_PENDING

    async def _status(self, pause: Pause) -> Request:
        try:
            return await status(self._transport, pause["request_id"], 0)
        except CallFailed as error:
            if error.status != grpc.StatusCode.NOT_FOUND:
                raise
            return Request(id=pause["request_id"])  # No state: the store has lost it, and what became of it.

    async def _withdraw(self, request_id: str) -> None:
        with suppress(WritError):  # The request then stays until it expires.
            await withdraw(self._transport, request_id)

    async def _work_out(self, arguments: Arguments, session: str | None) -> Plan:
        plan: Plan = await self._transport.result(self._plan(**arguments))
        action = read(action_json(plan.action))
        asker = action.get("requested_by")
        if not session or not isinstance(asker, Mapping):
            return plan
        return replace(plan, action={**action, "requested_by": {"session": session, **asker}})


def unknown(request_id: str = "") -> str:
    known = {"request_id": request_id} if request_id else {}
    return _say("unknown", **known, message=f"It was started, and may or may not have happened. {_STOP}")


def _ended(request: Request) -> str:
    match request.state:
        case states.STATE_SUCCEEDED:
            return _say("done", result=None, message="It was done earlier, and its result was not kept.")
        case states.STATE_FAILED:
            return _say("failed", message=f"It was tried earlier, and failed. {_STOP}")
        case states.STATE_REJECTED:
            comments = [answer.comment for answer in request.answers if not answer.approved]
            return _not_done(Refusal("REJECTED", " ".join(["An approver said no.", *comments]).strip()))
        case states.STATE_EXPIRED:
            return _not_done(Refusal("TOKEN_EXPIRED", "The request expired, and nothing was done."))
        case states.STATE_WITHDRAWN:
            return _not_done(Refusal("TOKEN_EXPIRED", "The request was withdrawn, and nothing was done."))
    return unknown(request.id)


def _done(status: str, result: object, **more: object) -> str:
    try:
        return _say(status, result=result, **more)
    except (TypeError, ValueError):  # The work is done, so nothing here may look like a failure.
        return _say(status, result=str(result), **more)


def _raised(error: Exception, request_id: str = "") -> str:
    """Keeps the exception from the framework, which may run the tool again or tell the model to."""
    logging.getLogger("writ").error("A guarded tool raised %s", type(error).__name__)
    if cut_short(error):
        return unknown(request_id)
    return _say("failed", message=f"The tool raised {type(error).__name__}. {_STOP}")


def _not_done(error: WritError) -> str:
    if isinstance(error, Refusal):
        return _say("refused", reason=error.reason, message=error.message)
    return _say("error", message=f"Nothing was done: {error}")


def _say(status: str, **more: object) -> str:
    return json.dumps({"status": status, **more}, ensure_ascii=False, default=str)
