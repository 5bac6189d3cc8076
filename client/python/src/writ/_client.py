"""The blocking and the asyncio client."""

from __future__ import annotations

import os
from collections.abc import Coroutine, Generator, Sequence
from typing import Any, ClassVar, NoReturn, cast

import grpc
import grpc.aio

from writ._action import AnyAction
from writ._canonical import Document
from writ._checker import Checker
from writ._credentials import Bearer
from writ._decision import Decision
from writ._keys import Key
from writ._phases import Preview, report, request_approval, status, withdraw
from writ._transport import AsyncTransport, BlockingTransport, finish
from writ.v1.request_pb2 import Request


class _Base:
    _transport_type: ClassVar[type[BlockingTransport | AsyncTransport]]

    def __init__(
        self,
        addr: str | None = None,
        *,
        key: str | None = None,
        key_file: str | os.PathLike[str] | None = None,
        tls: grpc.ChannelCredentials | None = None,
        insecure: bool = False,
        timeout: float = 10,
        keys: Sequence[Key] | None = None,
        shared_signature: bool = False,
    ) -> None:
        """Connects on first use, and again whenever the connection breaks or goes silent.

        Args:
            addr: HOST:PORT. By default $WRIT_ADDR, or else 127.0.0.1:50051.
            key: The principal's key. By default $WRIT_KEY.
            key_file: Holds the key or a workload's token, and takes precedence over `key`. It is read for each
                call, so it may be renewed at any time. With neither a file nor a key, it is $WRIT_KEY_FILE.
            tls: Credentials for a private CA. By default loopback is plain text and any other address is TLS.
            insecure: Use plain text for any address. Whoever is on the network can then read the key and tokens.
            timeout: Seconds for each call, apart from the time spent waiting for a person.
            keys: Pins the keys that may sign. By default the client asks the server for them.
            shared_signature: Ask for receipts that share one signature with the answers that are ready with them,
                which costs a busy server less. Whoever is handed one needs a verifier that knows its type.
        """
        self._transport = self._transport_type(addr, Bearer(key, key_file), tls, insecure, timeout)
        self._checker = Checker(self._transport, keys, shared_signature)

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        """The key, as the stubs take it. Ask for it at each call, since a key file may have been renewed."""
        self._transport.bearer.renewing()
        return self._transport.bearer.metadata


class Client(_Base):
    """A blocking connection to a server. Threads may share it."""

    _transport_type = BlockingTransport

    def check(
        self, mandate_id: str, action: AnyAction, *, user_token: str | None = None, attempt_id: str | None = None
    ) -> Decision:
        """Decides an action under a mandate that the operator loaded. A failure is the outcome "error".

        With `user_token`, the call is for that user, and the action's `on_behalf_of` must be their name.
        A permit has been charged to its budgets, once. If you retry by yourself, give an `attempt_id` that
        stands for one execution: for 15 minutes, the same action under it is not charged again.
        """
        return finish(self._checker.check(action, user_token, mandate_id=mandate_id, attempt_id=attempt_id))

    def release(self, charge_id: str) -> None:
        """Gives a charge back to its budgets, for work that certainly did not happen.

        Repeating it frees nothing, and an empty id is nothing to release.
        """
        finish(self._checker.release(charge_id))

    def check_inline(self, mandate: Document, action: AnyAction, *, user_token: str | None = None) -> Decision:
        """Decides an action under a mandate given as a mapping or as JSON. The receipt has to name its digest."""
        return finish(self._checker.check(action, user_token, inline=mandate))

    def request_approval(self, preview: Preview, wait: float = 0) -> Request:
        """Puts a preview in the inbox, and returns the request once it is answered or `wait` seconds are up."""
        return finish(request_approval(self._transport, preview, wait))

    def status(self, request_id: str, wait: float = 0) -> Request:
        """Returns a request of this caller's. A pending one is awaited for `wait` seconds, or until its next answer."""
        return finish(status(self._transport, request_id, wait))

    def withdraw(self, request_id: str) -> Request:
        """Ends a request of this caller's. After its grant, that is a Refusal. Asking again is allowed."""
        return finish(withdraw(self._transport, request_id))

    def report(self, handle: str, *, succeeded: bool, detail: str = "") -> None:
        """Says how an execution went, however late and from any process. Repeating it is harmless."""
        finish(report(self._transport, handle, succeeded, detail))

    def keys(self) -> list[Key]:
        """Asks the server for its public keys, of every scope."""
        return finish(self._checker.fetch_keys())

    @property
    def channel(self) -> grpc.Channel:
        """The channel, for the stubs in writ.v1. Nothing that comes back through it is verified."""
        return cast(grpc.Channel, self._transport.channel)

    def close(self) -> None:
        """Ends the connection."""
        finish(self._transport.close())

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base):
    """Client for asyncio. It belongs to the event loop in which it is first used."""

    _transport_type = AsyncTransport
    _transport: AsyncTransport

    def check(
        self, mandate_id: str, action: AnyAction, *, user_token: str | None = None, attempt_id: str | None = None
    ) -> Coroutine[Any, Any, Decision]:
        """See Client.check."""
        return _Undecided(self._checker.check(action, user_token, mandate_id=mandate_id, attempt_id=attempt_id))

    async def release(self, charge_id: str) -> None:
        """See Client.release."""
        await self._checker.release(charge_id)

    def check_inline(
        self, mandate: Document, action: AnyAction, *, user_token: str | None = None
    ) -> Coroutine[Any, Any, Decision]:
        """See Client.check_inline."""
        return _Undecided(self._checker.check(action, user_token, inline=mandate))

    async def request_approval(self, preview: Preview, wait: float = 0) -> Request:
        """See Client.request_approval."""
        return await request_approval(self._transport, preview, wait)

    async def status(self, request_id: str, wait: float = 0) -> Request:
        """See Client.status."""
        return await status(self._transport, request_id, wait)

    async def withdraw(self, request_id: str) -> Request:
        """See Client.withdraw."""
        return await withdraw(self._transport, request_id)

    async def report(self, handle: str, *, succeeded: bool, detail: str = "") -> None:
        """See Client.report."""
        await report(self._transport, handle, succeeded, detail)

    async def keys(self) -> list[Key]:
        """See Client.keys."""
        return await self._checker.fetch_keys()

    @property
    def channel(self) -> grpc.aio.Channel:
        """See Client.channel."""
        return cast(grpc.aio.Channel, self._transport.channel)

    async def close(self) -> None:
        """Waits for the reports that are on their way, then ends the connection."""
        await self._transport.close()

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class _Undecided(Coroutine[Any, Any, Decision]):
    """A coroutine with no truth value. A plain one is true, so a forgotten `await` would read as a permit."""

    def __init__(self, work: Coroutine[Any, Any, Decision]) -> None:
        self._work = work

    def __await__(self) -> Generator[Any, None, Decision]:
        return self._work.__await__()

    def send(self, value: Any) -> Any:
        return self._work.send(value)

    def throw(self, *error: Any) -> Any:
        return self._work.throw(*error)

    def close(self) -> None:
        self._work.close()

    def __bool__(self) -> NoReturn:
        raise TypeError("await the check, then read .permitted or call .require()")
