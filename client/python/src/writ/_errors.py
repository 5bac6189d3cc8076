"""The package's exceptions. Each keeps its fields in `args`, so that it can cross a process boundary."""

from __future__ import annotations

import grpc

# A chain of causes can be a loop.
_MAX_LINKS = 100
_GAVE_UP = (grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)


class WritError(Exception):
    """The base of every exception that stands for an answer from Writ, or for the lack of one."""


class Refusal(WritError):
    """A definite no, such as DENIED, NEEDS_APPROVAL or APPROVAL_PENDING. `message` can be passed on to the model."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason, self.message = reason, message

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


class CallFailed(WritError):
    """The server did not answer, or would not take the call."""

    def __init__(self, status: grpc.StatusCode, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message

    def __str__(self) -> str:
        return f"the call to Writ failed ({self.status.name}): {self.message}"


class NoDecision(WritError):
    """The outcome was `error`. Treat it as a denial."""


class Unreadable(WritError, ValueError):
    """A document has no canonical JSON, or is not what it should be."""


class TooLarge(Unreadable):
    """A document is past a limit."""


class Unverified(WritError):
    """A receipt or a grant could be read and does not hold."""


class Unreported(WritError):
    """The action was carried out and `result` is real. Do not repeat it: give `handle` to `Client.report` later."""

    def __init__(self, result: object, handle: str = "") -> None:
        super().__init__(result)
        self.result, self.handle = result, handle

    def __str__(self) -> str:
        return "the action was carried out and must not be repeated, but the outcome could not be reported"


class OutcomeUnknown(WritError):
    """The action may have happened. Raise it from `execute` when you cannot tell, and nothing is reported.

    The tool fills in `handle`. It is text to keep, and to give to `Client.report` once you know.
    """

    def __init__(self, message: str = "the outcome is unknown", handle: str = "") -> None:
        super().__init__(message)
        self.handle = handle

    @property
    def request_id(self) -> str:
        """The request, which stays GRANTED until it is reported or an approver settles it."""
        return self.handle.partition(":")[0]

    @staticmethod
    def of(error: BaseException) -> OutcomeUnknown | None:
        """Returns the unknown outcome that an exception from `confirm` left, or None if it left none.

        A timeout or a cancellation keeps its own class, since callers and asyncio go by that.
        """
        link: BaseException | None = error
        for _ in range(_MAX_LINKS):
            if link is None:
                break
            if handle := vars(link).get("_writ_handle"):
                return link if isinstance(link, OutcomeUnknown) else OutcomeUnknown(handle=handle)
            link = link.__cause__ or (None if isinstance(link, Exception) else link.__context__)
        return None


def leave_handle(error: BaseException, handle: str) -> None:
    vars(error)["_writ_handle"] = handle
    if isinstance(error, OutcomeUnknown):
        error.handle = handle


def cut_short(error: BaseException) -> bool:
    """Whether an execution stopped waiting for its work, which may then have gone on without it."""
    chain = [error]
    for link in chain:
        # Libraries share no base class for this, but they do share the word.
        named = any("Timeout" in kind.__name__ or "Cancel" in kind.__name__ for kind in type(link).__mro__)
        status = link.code() if isinstance(link, grpc.RpcError) and hasattr(link, "code") else None
        if named or status in _GAVE_UP or isinstance(link, OutcomeUnknown) or not isinstance(link, Exception):
            return True
        behind = link.__cause__ if link.__suppress_context__ else link.__context__
        grouped = getattr(link, "exceptions", ())
        if len(chain) < _MAX_LINKS:
            links = (behind, *grouped) if isinstance(grouped, tuple) else (behind,)
            chain += [other for other in links if isinstance(other, BaseException)]
    return False
