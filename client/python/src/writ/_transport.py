"""The only code that differs between blocking and asyncio use.

The rest of the package is written once, as coroutines over a Transport. Those of a BlockingTransport never
suspend, so `finish` runs them to their end with no event loop.
"""

import asyncio
import inspect
import ipaddress
import os
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar, cast

import grpc
import grpc.aio
from google.protobuf.message import Message

from writ._credentials import POLL_SECONDS, Bearer, Metadata, user_metadata
from writ._errors import CallFailed, Refusal
from writ._watchdog import Job, Watchdog
from writ.v1.decision_service_pb2_grpc import DecisionServiceStub

T = TypeVar("T")

_DEFAULT_ADDR = "127.0.0.1:50051"
_REFUSING = (grpc.StatusCode.FAILED_PRECONDITION, grpc.StatusCode.PERMISSION_DENIED)
_UNANSWERED = (grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED, grpc.StatusCode.UNAVAILABLE)
# The calls that are made again when silence cut them off. The two phases have their own retries.
_REPEATABLE = ("Preview", "GetKeys")
# The pauses before a Check is sent again. They are few, since a tool waits for them to learn that a server is down.
_CHECK_PAUSES = (0.1, 0.2, 0.4)
# A channel that has yet to answer may still be looking up a name or shaking hands.
_CONNECT_SECONDS = 10


class _Line:
    """A channel for the package's own calls. gRPC cannot be told to dial again, so a silent one is replaced whole."""

    def __init__(self, channel: Any) -> None:
        self.channel = channel
        self.stub = DecisionServiceStub(cast(grpc.Channel, channel))
        self.answered = self.silent = False
        self.calls: set[Any] = set()


class _SilenceError(CallFailed):
    def __init__(self) -> None:
        super().__init__(grpc.StatusCode.UNAVAILABLE, "the connection went silent")


class Transport(ABC):
    def __init__(
        self, addr: str | None, bearer: Bearer, tls: grpc.ChannelCredentials | None, insecure: bool, timeout: float
    ) -> None:
        addr = addr or os.environ.get("WRIT_ADDR") or _DEFAULT_ADDR
        # gRPC's own target syntax can name further hosts, so nothing of it is let through.
        parts = re.fullmatch(r"([\w.-]+|\[[\w:.%]+\]):[0-9]+", addr)
        if not parts:
            raise ValueError(f"the server's address must be HOST:PORT, such as {_DEFAULT_ADDR}")
        if insecure and tls is not None:
            raise ValueError("both TLS and insecure plain text were asked for: choose one")
        if not 0 < timeout < float("inf"):
            raise ValueError("the timeout must be a positive number of seconds")
        local = _is_loopback(parts[1].strip("[]"))
        self.bearer = bearer
        self._timeout = timeout
        self._target = f"dns:///{addr}"
        self._tls = grpc.ssl_channel_credentials() if tls is None and not (insecure or local) else tls
        self._options = [
            # A proxy from the environment would carry the key off the machine in plain text.
            ("grpc.enable_http_proxy", int(not local)),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 3000),
            # A page of requests or of audit entries can pass the default of 4 MiB.
            ("grpc.max_receive_message_length", 64 << 20),
            # Or a new channel would be given the silent connection of the one that it replaces.
            ("grpc.use_local_subchannel_pool", 1),
            # Routers forget idle connections without a word, so one is not kept for long.
            ("grpc.client_idle_timeout_ms", 60_000),
            # This rare ping is for the connections that the probe cannot reach.
            ("grpc.keepalive_time_ms", 6 * 60_000),
            ("grpc.http2.max_pings_without_data", 0),
            # A service config takes a DNS TXT lookup, which some resolvers never answer.
            ("grpc.service_config_disable_resolution", 1),
        ]
        self._watchdog = Watchdog(timeout, self._probe, self._later)
        self._lock = threading.Lock()
        self._line: _Line | None = None
        self._closed = False

    async def call(self, method: str, request: Message, wait: float = 0, user_token: str | None = None) -> Any:
        """Calls DecisionService, allowing `wait` more seconds for a person."""
        end = time.monotonic() + self._timeout + wait
        while self.bearer.renewing() and time.monotonic() < end:
            await self.sleep(POLL_SECONDS)
        metadata = self.bearer.metadata + user_metadata(user_token)
        with self._watchdog.call():
            for pause in _CHECK_PAUSES if method == "Check" else ():  # Its attempt_id has it charged once.
                try:
                    return await self._call(method, request, metadata, end)
                except CallFailed as error:
                    if error.status != grpc.StatusCode.UNAVAILABLE or time.monotonic() + pause >= end:
                        raise
                await self.sleep(pause)
            try:
                return await self._call(method, request, metadata, end)
            except _SilenceError:
                if method not in _REPEATABLE:
                    raise
            return await self._call(method, request, metadata, end)

    async def _call(self, method: str, request: Message, metadata: Metadata, end: float) -> Any:
        with self._lock:
            if self._closed:
                raise ValueError("the client is closed")
            line = self._line = self._line or _Line(self._dial())
        try:
            return await self._send(line, getattr(line.stub, method), request, metadata, end - time.monotonic())
        except grpc.RpcError as error:
            status, message = error.code(), error.details() or ""
            if status in _REFUSING and (refusal := re.fullmatch(r"([A-Z_]+): (.*)", message, re.DOTALL)):
                raise Refusal(refusal[1], refusal[2]) from None
            raise CallFailed(status, message) from None

    async def _send(self, line: _Line, rpc: Any, request: Message | bytes, metadata: Metadata, timeout: float) -> Any:
        try:
            reply = await self._reply(line, rpc(request, timeout=timeout, metadata=metadata))
        except (grpc.RpcError, ValueError) as error:  # gRPC raises ValueError if the channel has just been closed
            if line.silent:
                raise _SilenceError from None
            if isinstance(error, grpc.RpcError) and error.code() not in _UNANSWERED:
                self._hear(line)
            raise
        self._hear(line)
        return reply

    def _hear(self, line: _Line) -> None:
        line.answered = True
        self._watchdog.hear()

    async def _probe(self) -> None:
        """Asks with a call, as a server with gRPC's default policy drops a client that pings within five minutes."""
        if (line := self._line) is None:
            return
        heard = self._watchdog.heard
        timeout = self._watchdog.patience if line.answered else _CONNECT_SECONDS
        with suppress(ValueError):
            try:
                health = line.channel.unary_unary("/grpc.health.v1.Health/Check")
                await self._send(line, health, b"", self.bearer.metadata, timeout)
            except grpc.RpcError as error:
                if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED and self._watchdog.heard == heard:
                    self._line, line.silent = None, True
                    for call in list(line.calls):
                        call.cancel()
                    await self.result(line.channel.close())

    @cached_property
    def channel(self) -> Any:
        """The channel for the user's stubs. They hold on to it, so it is never replaced."""
        return self._dial()

    def _dial(self) -> Any:
        """Left until first use, since an asyncio channel belongs to the loop in which it was made."""
        api = grpc.aio if isinstance(self, AsyncTransport) else grpc
        if self._tls is None:
            return api.insecure_channel(self._target, self._options)
        return api.secure_channel(self._target, self._tls, self._options)

    async def close(self) -> None:
        with self._lock:
            line, self._line, self._closed = self._line, None, True
        if line:
            await self.result(line.channel.close())
        await self.result(self.channel.close())

    @abstractmethod
    async def _reply(self, line: _Line, call: Any) -> Any: ...

    @abstractmethod
    def _later(self, seconds: float, job: Job) -> None:
        """Runs a job in the background. It does not keep the program alive."""

    @abstractmethod
    async def result(self, returned: T | Awaitable[T]) -> T:
        """Returns the result of a call, given what the call returned."""

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    async def despite_cancellation(self, work: Coroutine[Any, Any, T]) -> T: ...


class BlockingTransport(Transport):
    async def _reply(self, line: _Line, call: Any) -> Any:
        return call

    def _later(self, seconds: float, job: Job) -> None:
        timer = threading.Timer(seconds, lambda: finish(job()))
        timer.daemon = True
        timer.start()

    async def result(self, returned: T | Awaitable[T]) -> T:
        if inspect.isawaitable(returned):
            raise TypeError("a function returned an awaitable, which a Tool cannot run: use AsyncTool")
        return returned

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251

    async def despite_cancellation(self, work: Coroutine[Any, Any, T]) -> T:
        return await work


class AsyncTransport(Transport):
    _background: asyncio.Handle | asyncio.Task[None] | None = None

    @cached_property
    def _unfinished(self) -> set[asyncio.Task[Any]]:
        return set()

    async def _reply(self, line: _Line, call: Any) -> Any:
        # Awaiting a call that the probe cancels would look as if the caller's own task had been cancelled.
        done = asyncio.Event()
        call.add_done_callback(lambda _: done.set())
        line.calls.add(call)
        try:
            await done.wait()
        finally:
            line.calls.discard(call)
            call.cancel()
        if line.silent and call.cancelled():
            raise _SilenceError
        return await call

    def _later(self, seconds: float, job: Job) -> None:
        def start() -> None:
            self._background = asyncio.create_task(job())

        self._background = asyncio.get_running_loop().call_later(seconds, start)

    async def result(self, returned: T | Awaitable[T]) -> T:
        return await returned if inspect.isawaitable(returned) else returned

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def despite_cancellation(self, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.create_task(work)
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)
        return await asyncio.shield(task)

    async def close(self) -> None:
        await asyncio.gather(*self._unfinished, return_exceptions=True)
        if self._background:
            self._background.cancel()
        await super().close()


def finish(work: Coroutine[Any, Any, T]) -> T:
    try:
        work.send(None)
    except StopIteration as done:
        return cast(T, done.value)
    raise RuntimeError("a blocking call was suspended")


async def retry(transport: Transport, call: Callable[[], Awaitable[T]]) -> T:
    """Repeats a call whose reply may have been lost. The call must be safe to repeat."""
    for attempt in range(5):
        try:
            return await call()
        except CallFailed as error:
            if error.status not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
                raise
        await transport.sleep(0.1 * 2**attempt)
    return await call()


def _is_loopback(host: str) -> bool:
    """Looks up no name, so it cannot be misled by DNS."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
