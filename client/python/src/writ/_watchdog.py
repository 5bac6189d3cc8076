"""Notices a connection that has gone silent.

With a patience of 3 s: a call begins at 0 s and nothing comes back. At 3 s the watchdog has the server probed. Any
answer shows that the server is only slow, or waiting for a person. If there is none by 6 s, the probe gives up the
connection. That happens even if the call gave up at 1 s.
"""

import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

Job = Callable[[], Coroutine[Any, Any, None]]


class Watchdog:
    def __init__(
        self, timeout: float, probe: Callable[[], Awaitable[None]], later: Callable[[float, Job], None]
    ) -> None:
        # This leaves a call a third of its time to try a new connection.
        self.patience = min(max(timeout / 3, 1), 10)
        self.heard = self._last_call = float("-inf")
        self._probe, self._later = probe, later
        self._lock = threading.Lock()
        self._open = 0
        self._watching = False

    def hear(self) -> None:
        self.heard = time.monotonic()

    @contextmanager
    def call(self) -> Iterator[None]:
        with self._lock:
            self._last_call = time.monotonic()
            if not self._watching:
                self._look_after(self._last_call)
            self._open += 1
        try:
            yield
        finally:
            with self._lock:
                self._open -= 1

    def _look_after(self, since: float) -> None:
        self._later(since + self.patience - time.monotonic(), lambda: self._look(since))
        self._watching = True

    async def _look(self, since: float) -> None:
        if self.heard > since:
            since = self.heard
        else:
            await self._probe()
            since = time.monotonic()
        with self._lock:
            self._watching = False
            if self._open or self._last_call > since:
                self._look_after(since)
