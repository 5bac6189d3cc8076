"""The two phases of an action that cannot be undone."""

import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta, timezone
from typing import TypeVar

from writ._action import AnyAction, Effects, action_json, digest_of_json
from writ._checker import Checker
from writ._decision import Decision, objection, unsigned
from writ._errors import Unreadable, Unverified, cut_short, leave_handle
from writ._transport import Transport, retry
from writ._verify import Verifier, verify
from writ.v1 import decision_service_pb2 as service
from writ.v1 import request_pb2
from writ.v1.receipt_pb2 import Grant

R = TypeVar("R")


@dataclass(frozen=True)
class Plan:
    """An action and what it would do. The same arguments in the same state must give the same Plan."""

    action: AnyAction
    effects: Effects


@dataclass(frozen=True)
class Preview:
    """What a dry run gives back. The token does not show that anyone agreed, and `approval_url` may be empty."""

    decision: Decision
    text: str
    token: str
    expires_at: datetime
    approval_url: str
    message: request_pb2.Preview = field(repr=False)
    """The preview as ApprovalService takes it."""
    needs: tuple[request_pb2.Need, ...] = field(default=(), compare=False)
    """Who must approve."""

    @property
    def user_json(self) -> str:
        """The verified claims of the user whose token came with the call, or empty."""
        return self.message.user_json


@dataclass(frozen=True)
class Approved:
    """Leave to execute once. Make the change conditional on `effects.state`."""

    effects: Effects
    grant: Grant
    charge_id: str = field(default="", repr=False)
    """For `Client.release`, or empty if the grant was charged to no budget. Keep it from the model."""
    answers: tuple[request_pb2.Answer, ...] = field(default=(), repr=False)
    """What the approvers said, with their comments. The grant's signature does not cover it."""
    handle: str = field(default="", repr=False)
    """For `Client.report`. Store it before the work, and the outcome can be reported even after a crash."""


@dataclass(frozen=True)
class Attempt:
    id: str
    approved: Approved


async def request_approval(transport: Transport, preview: Preview, wait: float) -> request_pb2.Request:
    """Sends no user's token, which could expire during the wait: the preview has the verified claims."""
    end = time.monotonic() + wait

    async def ask() -> request_pb2.Request:
        request = service.RequestApprovalRequest(preview=preview.message)
        if left := max(end - time.monotonic(), 0):
            request.wait.FromTimedelta(timedelta(seconds=left))
        reply: service.RequestApprovalResponse = await transport.call("RequestApproval", request, left)
        return reply.request

    return await retry(transport, ask)


async def status(transport: Transport, request_id: str, wait: float) -> request_pb2.Request:
    end = time.monotonic() + wait

    async def ask() -> request_pb2.Request:
        request = service.GetStatusRequest(request_id=request_id)
        if left := max(end - time.monotonic(), 0):
            request.wait.FromTimedelta(timedelta(seconds=left))
        reply: service.GetStatusResponse = await transport.call("GetStatus", request, left)
        return reply.request

    return await retry(transport, ask)


async def withdraw(transport: Transport, request_id: str) -> request_pb2.Request:
    request = service.WithdrawRequest(request_id=request_id)
    reply: service.WithdrawResponse = await retry(transport, lambda: transport.call("Withdraw", request))
    return reply.request


async def report(transport: Transport, handle: str, succeeded: bool, detail: str) -> None:
    request_id, _, attempt_id = handle.strip().partition(":")
    if not attempt_id:
        raise Unreadable("that is not the handle of an execution")
    request = service.ReportRequest(request_id=request_id, attempt_id=attempt_id, succeeded=succeeded, detail=detail)
    await retry(transport, lambda: transport.call("Report", request))


class Phases:
    def __init__(self, checker: Checker, mandate_id: str, ttl: float | None) -> None:
        self.transport = checker.transport
        self._checker, self._mandate_id, self._ttl = checker, mandate_id, ttl

    async def preview(self, plan: Plan, user_token: str | None) -> Preview:
        request = service.PreviewRequest(
            mandate_id=self._mandate_id, action_json=action_json(plan.action), effects=_message(plan.effects)
        )
        if self._ttl is not None:
            request.ttl.FromTimedelta(timedelta(seconds=self._ttl))
        reply: service.PreviewResponse = await self.transport.call("Preview", request, user_token=user_token)
        decision, shown = unsigned(reply.decision), reply.preview
        if decision.outcome not in ("permit", "escalate"):
            raise objection(decision)
        if not shown.confirm_token:
            raise Unverified("the server's preview has no token")
        expires_at = shown.expires_at.ToDatetime(timezone.utc)
        return Preview(
            decision, reply.text, shown.confirm_token, expires_at, reply.approval_url, shown, tuple(reply.needs)
        )

    async def obtain(self, plan: Plan, token: str, user_token: str | None) -> Attempt:
        """Returns only with a verified grant for the plan."""
        shown = request_pb2.Preview(
            mandate_id=self._mandate_id,
            action_json=action_json(plan.action),
            effects=_message(plan.effects),
            confirm_token=token,
        )
        request = service.ConfirmRequest(preview=shown, attempt_id=secrets.token_urlsafe())
        reply: service.ConfirmResponse = await retry(
            self.transport, lambda: self.transport.call("Confirm", request, user_token=user_token)
        )
        handle = f"{reply.grant.request_id}:{request.attempt_id}"
        approved = Approved(plan.effects, reply.grant, reply.charge_id, tuple(reply.answers), handle)
        attempt = Attempt(request.attempt_id, approved)
        try:
            keys = await retry(self.transport, lambda: self._checker.keys_for(reply.grant.kid))
            want = Verifier(keys, mandate_id=self._mandate_id, grant_only=True)
            verify(want, reply.grant, digest_of_json(shown.action_json), effects=plan.effects)
        except BaseException as error:
            await self._report(attempt, failure=f"not executed: the grant was not verified ({type(error).__name__})")
            raise
        return attempt

    async def execute(self, attempt: Attempt, work: Callable[[Approved], R | Awaitable[R]]) -> tuple[R, bool]:
        """Returns the result, and whether the server was told of it."""
        try:
            result: R = await self.transport.result(work(attempt.approved))
        except BaseException as error:
            # The exception's text is left out, since it could hold a secret.
            if cut_short(error) or not await self._report(attempt, failure=f"the tool raised {type(error).__name__}"):
                leave_handle(error, attempt.approved.handle)
            raise
        return result, await self._report(attempt)

    async def _report(self, attempt: Attempt, failure: str = "") -> bool:
        async def send() -> bool:
            try:
                await report(self.transport, attempt.approved.handle, not failure, failure)
            except Exception as error:
                logging.getLogger("writ").warning(
                    "The outcome of %r was not reported: %r", attempt.approved.grant.request_id, str(error)
                )
                return False
            return True

        # The outcome is known by now, and a cancellation must not lose it.
        return await self.transport.despite_cancellation(send())


def _message(effects: Effects) -> request_pb2.Effects:
    return request_pb2.Effects(**asdict(effects))
