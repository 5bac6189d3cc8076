"""Receipts and grants as JSON: how they are read, and which bytes are signed."""

from collections.abc import Mapping
from typing import Any

from writ._canonical import Document, canonical, read
from writ._errors import Unreadable
from writ.v1.decision_pb2 import Decision
from writ.v1.receipt_pb2 import Grant, Receipt

RECEIPT_TYPE = "hanria-receipt-v1"
SHARED_TYPE = "writ-shared-receipt-v1"
GRANT_TYPE = "writ-grant-v1"


def parse_signed(document: Document) -> Receipt | Grant:
    """Reads a receipt, a grant, or a decision with its receipt. It verifies nothing.

    It refuses whatever another reader could take differently: a key that is repeated or unknown, a null or
    empty value, or a decision that disagrees with its own receipt.
    """
    members = read(document)
    canonical(members)  # Refuses text that a protobuf cannot hold.
    kind = Grant if members.get("type") == GRANT_TYPE else Receipt
    if "type" not in members:
        members = _receipt_in(members)
    for name, value in members.items():
        if name not in kind.DESCRIPTOR.fields_by_name:
            raise Unreadable(f"a {kind.__name__.lower()} has no field {name[:40]!r}")
        if name == "approvers":
            if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
                raise Unreadable("`approvers` must be a list of text")
        elif not isinstance(value, str) or not value:
            raise Unreadable(f"`{name}` must be text that is not empty")
    return kind(**members)


def _receipt_in(decision: Mapping[str, Any]) -> Mapping[str, Any]:
    receipt = decision.get("receipt")
    if not isinstance(receipt, Mapping):
        raise Unreadable("it has neither a `type` nor a `receipt`: only a server signs its answers, and never an error")
    for name, value in decision.items():
        if name != "schema_version" and name not in Decision.DESCRIPTOR.fields_by_name:
            raise Unreadable(f"a decision has no field {name[:40]!r}")
        if receipt.get(name, value) != value:
            raise Unreadable(f"the decision and its receipt disagree on `{name}`")
    return receipt


def signed_bytes(signed: Receipt | Grant) -> bytes:
    """Returns what the signature covers, or for a shared receipt, what its leaf does."""
    members = {name: getattr(signed, name) for name in signed.DESCRIPTOR.fields_by_name if name != "signature"}
    if isinstance(signed, Grant):
        members["approvers"] = list(signed.approvers)
    else:
        for name in ("clause", "salt", "path"):
            if not signed.HasField(name) or (name == "path" and signed.type == SHARED_TYPE):
                del members[name]
    return f"{signed.type}\n{canonical(members)}".encode()
