"""Offline verification of receipts and grants."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime, timezone

from writ._action import AnyAction, Effects, action_digest
from writ._errors import Unverified
from writ._keys import Key, signed_by
from writ._shared import root_signed_by
from writ._signed import GRANT_TYPE, RECEIPT_TYPE, SHARED_TYPE, signed_bytes
from writ.v1.receipt_pb2 import Grant, Receipt


@dataclass(frozen=True)
class Verifier:
    """Checks receipts and grants against a mandate, named by its id, its digest or both.

    It does not know what it has seen before, so a back end that must act only once keeps each grant's request id
    until the grant lapses.
    """

    keys: Sequence[Key]
    _: KW_ONLY
    mandate_id: str = ""
    mandate_digest: str = ""
    allow_inline: bool = False
    """Also accept a receipt under an inline mandate. That can claim any id, so this needs `mandate_digest`."""
    grant_only: bool = False
    """Refuse every receipt, since a permit involves no person."""
    now: Callable[[], datetime] = lambda: datetime.now(timezone.utc)

    def __post_init__(self) -> None:
        if not self.mandate_id and not self.mandate_digest:
            raise ValueError("name the mandate to verify against, by its id or its digest")
        if self.allow_inline and not self.mandate_digest:
            raise ValueError("allow_inline needs the mandate's digest, since an inline mandate can claim any id")

    def verify(self, signed: Receipt | Grant, action: AnyAction, effects: Effects | None = None) -> None:
        """Raises Unverified unless this is a live permit or grant for the action.

        Only a grant approves effects, so with `effects` a receipt is refused.
        """
        verify(self, signed, action_digest(action), effects=effects)


def verify(
    want: Verifier, signed: Receipt | Grant, digest: str, *, effects: Effects | None = None, outcome: str = "permit"
) -> None:
    if not isinstance(signed, Receipt | Grant):
        raise Unverified("it is neither a receipt nor a grant: read JSON with parse_signed")
    if isinstance(signed, Receipt) and (want.grant_only or effects is not None):
        raise Unverified("this is a receipt, which involves no person, and only a grant is accepted")
    if signed.type not in (types := [GRANT_TYPE] if isinstance(signed, Grant) else [RECEIPT_TYPE, SHARED_TYPE]):
        raise Unverified(f"its type is not {' or '.join(types)}")
    _signature(want, signed)
    if signed.action_digest != digest:
        raise Unverified("it is for another action")
    if want.mandate_id and signed.mandate_ref != want.mandate_id:
        raise Unverified(f"it is under the mandate {signed.mandate_ref!r}, not {want.mandate_id!r}")
    if want.mandate_digest and signed.mandate_digest != want.mandate_digest:
        raise Unverified("it is under a mandate with another digest")
    if want.now() >= _not_after(signed):
        raise Unverified(f"it expired at {signed.not_after}")
    if isinstance(signed, Receipt) and signed.outcome != outcome:
        raise Unverified(f"the receipt says {signed.outcome!r}, not {outcome!r}")
    if isinstance(signed, Grant) and effects is not None and signed.effects_digest != effects.digest():
        raise Unverified("it approves other effects")


def _signature(want: Verifier, signed: Receipt | Grant) -> None:
    keys = [key for key in want.keys if key.kid == signed.kid]
    if not keys:
        raise Unverified(f"it is signed with the key {signed.kid[:64]!r}, which is not among the trusted keys")
    # No inline mandate ever leads to a grant.
    scopes = ("operator", "inline") if want.allow_inline and isinstance(signed, Receipt) else ("operator",)
    for key in keys:
        if key.scope not in scopes:
            raise Unverified(f"its key's scope is {key.scope!r}, not 'operator': anyone can write an inline mandate")
    if isinstance(signed, Receipt) and signed.type == SHARED_TYPE:
        holds = any(root_signed_by(key, signed) for key in keys)
    else:
        holds = any(signed_by(key, signed_bytes(signed), signed.signature) for key in keys)
    if not holds:
        raise Unverified("its signature does not match: it was changed, or signed with another key")


def _not_after(signed: Receipt | Grant) -> datetime:
    try:
        return datetime.strptime(signed.not_after, "%Y-%m-%dT%H:%M:%S%z")
    except ValueError:
        raise Unverified("its not_after is not a time") from None
