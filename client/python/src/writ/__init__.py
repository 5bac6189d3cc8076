"""Call a Writ server and check what it signs.

Before an ordinary action, call `Client.check` and go ahead only if the decision is `permitted`. For an
action that cannot be undone, make a `Tool`. A back end that is handed a receipt or a grant checks it
offline with a `Verifier`. `AsyncClient` and `AsyncTool` are the same for asyncio, and `writ.v1` holds the stubs.

Everything here fails closed. No failure reads as a permit, and a permit or a grant counts only when its
signature covers the very action that was sent.
"""

from writ._action import Action, Amount, AnyAction, Effects, action_digest, mandate_digest
from writ._client import AsyncClient, Client
from writ._decision import Decision
from writ._errors import (
    CallFailed,
    NoDecision,
    OutcomeUnknown,
    Refusal,
    Unreadable,
    Unreported,
    Unverified,
    WritError,
)
from writ._keys import Key, parse_keys
from writ._phases import Approved, Plan, Preview
from writ._signed import parse_signed
from writ._tool import AsyncTool, Tool
from writ._verify import Verifier

__all__ = [
    "Action",
    "Amount",
    "AnyAction",
    "Approved",
    "AsyncClient",
    "AsyncTool",
    "CallFailed",
    "Client",
    "Decision",
    "Effects",
    "Key",
    "NoDecision",
    "OutcomeUnknown",
    "Plan",
    "Preview",
    "Refusal",
    "Tool",
    "Unreadable",
    "Unreported",
    "Unverified",
    "Verifier",
    "WritError",
    "action_digest",
    "mandate_digest",
    "parse_keys",
    "parse_signed",
]
