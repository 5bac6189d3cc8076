"""What a model is told. The Go and TypeScript clients give the same keys."""

from typing import Any

from writ._phases import Approved, Preview
from writ.v1.request_pb2 import Request, State

_UNKNOWN = "The action was started, and nobody knows whether it happened. Do not try it again. Tell the person."


class _Unsettled(dict[str, Any]):
    """A reply with the `handle` for Client.report. It is no key, so the model does not see it."""

    handle: str


def previewed(preview: Preview, request: Request | None) -> dict[str, Any]:
    reply: dict[str, Any] = {
        "status": "preview",
        "text": preview.text,
        "preview": preview.text,
        "confirm_token": preview.token,
        "expires_at": preview.expires_at.isoformat(),
        "approval_url": preview.approval_url if request is None else request.url,
        "needs": [
            {name: getattr(need, name) for name in ("quorum", "group", "exclude_requester", "only_requester")}
            for need in preview.needs
        ],
    }
    if request is not None:
        reply["request_id"] = request.id
        if request.repeats:
            reply.update(repeats=request.repeats, repeats_state=State.Name(request.repeats_state))
    return reply


def done(approved: Approved, result: object, reported: bool) -> dict[str, Any]:
    reply = {"status": "done", "result": result, "reported": reported}
    if said := [{"approver": a.approver, "comment": a.comment} for a in approved.answers if a.comment]:
        reply["answers"] = said
    return reply if reported else _unsettled(reply, approved)


def unknown(approved: Approved) -> dict[str, Any]:
    return _unsettled({"status": "unknown", "request_id": approved.grant.request_id, "message": _UNKNOWN}, approved)


def _unsettled(keys: dict[str, Any], approved: Approved) -> _Unsettled:
    reply = _Unsettled(keys)
    reply.handle = approved.handle
    return reply
