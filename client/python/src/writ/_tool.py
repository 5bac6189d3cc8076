"""Tools made from "what would happen" and "do it"."""

import copy
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from writ._client import AsyncClient, Client
from writ._errors import Refusal, Unreported, WritError, cut_short
from writ._phases import Approved, Attempt, Phases, Plan, Preview, request_approval
from writ._reply import done, previewed, unknown
from writ._signature import describe
from writ._transport import finish
from writ.v1.request_pb2 import STATE_REJECTED

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T", bound="_Base[Any]")


class _Base(Generic[R]):
    def __init__(
        self,
        client: Client | AsyncClient,
        mandate_id: str,
        plan: Callable[..., Any],
        execute: Callable[..., Any],
        ttl: float | None,
    ) -> None:
        if inspect.isgeneratorfunction(execute) or inspect.isasyncgenfunction(execute):
            raise TypeError("execute is a generator, so it would be reported as done without having run")
        self._phases = Phases(client._checker, mandate_id, ttl)
        self._plan, self._execute = plan, execute
        self._user_token: Callable[[], str | None] = lambda: None

    def for_user(self: T, user_token: str | Callable[[], str | None] | None) -> T:
        """Returns a copy of the tool whose calls are for a user. The action's `on_behalf_of` must be their name.

        Give the token, or a function that returns the current user's at each call. It is no parameter of the
        tool, so a model neither sees nor chooses it. The second phase needs none, and refuses another user's.
        """
        tool = copy.copy(self)
        tool._user_token = user_token if callable(user_token) else lambda: user_token
        return tool

    async def _work_out(self, args: Any, kwargs: Any) -> Plan:
        # Arguments that execute cannot take must fail before an approval is spent on them.
        inspect.signature(self._execute).bind(None, *args, **kwargs)
        plan: Plan = await self._phases.transport.result(self._plan(*args, **kwargs))
        return plan

    async def _preview(self, args: Any, kwargs: Any) -> Preview:
        user_token = self._user_token()  # Before the plan, during which other calls may run.
        return await self._phases.preview(await self._work_out(args, kwargs), user_token)

    async def _obtain(self, token: str, args: Any, kwargs: Any) -> Attempt:
        user_token = self._user_token()
        return await self._phases.obtain(await self._work_out(args, kwargs), token, user_token)

    async def _confirm(self, token: str, args: Any, kwargs: Any) -> R:
        attempt = await self._obtain(token, args, kwargs)
        result, reported = await self._run(attempt, args, kwargs)
        if not reported:
            raise Unreported(result, attempt.approved.handle)
        return result

    async def _run(self, attempt: Attempt, args: Any, kwargs: Any) -> tuple[R, bool]:
        return await self._phases.execute(attempt, lambda approved: self._execute(approved, *args, **kwargs))

    async def _answer(
        self, inbox: bool, /, *args: Any, dry_run: bool = True, confirm_token: str | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        if not isinstance(dry_run, bool):
            raise TypeError("dry_run must be true or false")
        try:
            if dry_run:
                return await self._show(await self._preview(args, kwargs), inbox)
            if not confirm_token:
                raise Refusal("TOKEN_INVALID", "call with dry_run=true first, and pass its confirm_token")
            attempt = await self._obtain(confirm_token, args, kwargs)
        except Refusal as refusal:
            return {"status": "refused", "reason": refusal.reason, "message": refusal.message}
        except WritError as error:
            return {"status": "error", "message": f"Nothing was done: {error}"}

        # From here on, even a Refusal is the tool's own, and must not read as "nothing was done".
        try:
            return done(attempt.approved, *await self._run(attempt, args, kwargs))
        except Exception as error:
            if not cut_short(error):
                raise
            return unknown(attempt.approved)  # A model that is shown a timeout tries again.

    async def _show(self, preview: Preview, inbox: bool) -> dict[str, Any]:
        request = None
        if inbox or not preview.approval_url:
            request = await request_approval(self._phases.transport, preview, 0)
            if request.state == STATE_REJECTED:
                comments = [answer.comment for answer in request.answers if not answer.approved]
                raise Refusal("REJECTED", " ".join(["An approver said no.", *comments]).strip())
        return previewed(preview, request)


class Tool(_Base[R], Generic[P, R]):
    """Does something that cannot be undone, in two phases, and keeps nothing between them.

    Both phases call `plan`, which must change nothing. Only the second calls `execute`, and only with a
    verified grant. `ttl` is how many seconds a preview's token lasts.
    """

    def __init__(
        self,
        client: Client,
        mandate_id: str,
        plan: Callable[P, Plan],
        execute: Callable[Concatenate[Approved, P], R],
        *,
        ttl: float | None = None,
    ) -> None:
        if not isinstance(client, Client) or inspect.iscoroutinefunction(plan) or inspect.iscoroutinefunction(execute):
            raise TypeError("a Tool takes a Client and plain functions: for asyncio, use AsyncTool")
        super().__init__(client, mandate_id, plan, execute, ttl)

    def preview(self, /, *args: P.args, **kwargs: P.kwargs) -> Preview:
        """Says what `confirm` would do, and changes nothing. A denial raises Refusal."""
        return finish(self._preview(args, kwargs))

    def confirm(self, token: str, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Works out the plan again, executes it if a person approved exactly that, and reports. It never waits."""
        return finish(self._confirm(token, args, kwargs))

    def function(
        self, name: str, description: str, *, notify_approvers: bool = True, inbox: bool = True
    ) -> Callable[..., dict[str, Any]]:
        """Returns the tool for a model: a function with plan's parameters, `dry_run` and `confirm_token`.

        A dry run puts the request in the approvers' inbox. With `notify_approvers=False`, it does so only when
        there is no link to give. `inbox` is another name for that option.
        """

        def call(*args: Any, **kwargs: Any) -> dict[str, Any]:
            return finish(self._answer(notify_approvers and inbox, *args, **kwargs))

        return describe(call, self._plan, name, description)


class AsyncTool(_Base[R], Generic[P, R]):
    """Tool for asyncio."""

    def __init__(
        self,
        client: AsyncClient,
        mandate_id: str,
        plan: Callable[P, Awaitable[Plan]],
        execute: Callable[Concatenate[Approved, P], Awaitable[R]],
        *,
        ttl: float | None = None,
    ) -> None:
        if not isinstance(client, AsyncClient):
            raise TypeError("an AsyncTool takes an AsyncClient")
        super().__init__(client, mandate_id, plan, execute, ttl)

    async def preview(self, /, *args: P.args, **kwargs: P.kwargs) -> Preview:
        """See Tool.preview."""
        return await self._preview(args, kwargs)

    async def confirm(self, token: str, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """See Tool.confirm. The outcome of a cancelled execution is unknown."""
        return await self._confirm(token, args, kwargs)

    def function(
        self, name: str, description: str, *, notify_approvers: bool = True, inbox: bool = True
    ) -> Callable[..., Coroutine[Any, Any, dict[str, Any]]]:
        """See Tool.function."""

        async def call(*args: Any, **kwargs: Any) -> dict[str, Any]:
            return await self._answer(notify_approvers and inbox, *args, **kwargs)

        return describe(call, self._plan, name, description)
