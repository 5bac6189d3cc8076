"""Checks, and the keys that vouch for their answers."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import replace

from writ._action import AnyAction, action_json, digest_of_json, mandate_digest
from writ._canonical import Document, canonical, read
from writ._decision import Decision, unsigned
from writ._errors import TooLarge, Unreadable, Unverified
from writ._keys import Key
from writ._transport import Transport, retry
from writ._verify import Verifier, verify
from writ.v1.decision_service_pb2 import CheckRequest, CheckResponse, GetKeysRequest, GetKeysResponse, ReleaseRequest

# How many seconds fetched keys are trusted for, and so how long a revoked one can be.
KEYS_MAX_AGE = 60


class Checker:
    def __init__(self, transport: Transport, pinned: Sequence[Key] | None, shared_signature: bool) -> None:
        self.transport = transport
        self._shared_signature = shared_signature
        self._pinned = pinned is not None
        # The keys and when they were asked for, as one value, since threads share it.
        self._cache = (tuple(pinned or ()), 0.0)

    async def fetch_keys(self) -> list[Key]:
        reply: GetKeysResponse = await self.transport.call("GetKeys", GetKeysRequest())
        return [Key(key.kid, key.x, key.scope or "operator") for key in reply.keys]

    async def keys_for(self, kid: str) -> Sequence[Key]:
        """Returns the trusted keys. A fetch replaces them all, so that a withdrawn key is forgotten."""
        keys, fetched = self._cache
        now = time.time()  # A monotonic clock stops while the machine sleeps.
        if not self._pinned and (abs(now - fetched) >= KEYS_MAX_AGE or all(key.kid != kid for key in keys)):
            keys = tuple(await self.fetch_keys())
            self._cache = (keys, now)
        return keys

    async def release(self, charge_id: str) -> None:
        if charge_id:
            await retry(self.transport, lambda: self.transport.call("Release", ReleaseRequest(charge_id=charge_id)))

    async def check(
        self,
        action: AnyAction,
        user_token: str | None,
        *,
        mandate_id: str = "",
        inline: Document | None = None,
        attempt_id: str | None = None,
    ) -> Decision:
        try:
            return await self._check(action, user_token, mandate_id, inline, attempt_id or secrets.token_urlsafe())
        except Unreadable as error:
            return Decision("error", "too_large" if isinstance(error, TooLarge) else "unreadable", str(error))
        except Unverified as error:
            return Decision("error", "unverified", f"the server's answer was not verified: {error}")
        except Exception as error:
            return Decision("error", "call_failed", str(error))

    async def _check(
        self, action: AnyAction, user_token: str | None, mandate_id: str, inline: Document | None, attempt_id: str
    ) -> Decision:
        request = CheckRequest(mandate_id=mandate_id, action_json=action_json(action), attempt_id=attempt_id)
        request.shared_signature = self._shared_signature
        if inline is None:
            want = Verifier((), mandate_id=mandate_id)
        else:
            request.mandate_text = canonical(read(inline))
            want = Verifier((), mandate_digest=mandate_digest(request.mandate_text), allow_inline=True)
        reply: CheckResponse = await self.transport.call("Check", request, user_token=user_token)
        decision = unsigned(reply.decision)
        if decision.outcome == "error":
            return decision
        if not reply.decision.HasField("receipt"):
            raise Unverified("it has no receipt")
        receipt = reply.decision.receipt
        want = replace(want, keys=await self.keys_for(receipt.kid))
        verify(want, receipt, digest_of_json(request.action_json), outcome=decision.outcome)
        return replace(
            decision,
            receipt=receipt,
            mandate_id=receipt.mandate_ref,
            clause=receipt.clause,
            action_digest=receipt.action_digest,
        )
