"""The answer to a check."""

from dataclasses import dataclass, field
from typing import Literal, NoReturn

from writ._errors import NoDecision, Refusal, Unverified, WritError
from writ.v1 import decision_pb2
from writ.v1.budget_pb2 import BudgetUse
from writ.v1.receipt_pb2 import Receipt

_OUTCOMES: dict[int, Literal["permit", "deny", "escalate", "error"]] = {
    decision_pb2.OUTCOME_PERMIT: "permit",
    decision_pb2.OUTCOME_DENY: "deny",
    decision_pb2.OUTCOME_ESCALATE: "escalate",
    decision_pb2.OUTCOME_ERROR: "error",
}


@dataclass(frozen=True)
class Decision:
    """A mandate's answer, or the outcome "error" for a failure of any kind. It has no truth value."""

    outcome: Literal["permit", "deny", "escalate", "error"]
    code: str
    reason: str
    mandate_id: str = ""
    clause: str = ""
    clause_note: str = ""
    action_digest: str = ""
    receipt: Receipt | None = field(default=None, repr=False)
    """The verified receipt. An error has none, and nor has the decision in a Preview."""
    charge_id: str = field(default="", repr=False)
    """For `Client.release`, or empty if nothing was charged. Keep it from the model."""
    budgets: tuple[BudgetUse, ...] = field(default=(), repr=False)
    """The totals that the action was charged to, or would be."""

    @property
    def permitted(self) -> bool:
        """Whether the action may go ahead."""
        return self.outcome == "permit" and self.receipt is not None

    def require(self) -> None:
        """Raises Refusal or NoDecision unless the action may go ahead."""
        if not self.permitted:
            raise objection(self)

    def __bool__(self) -> NoReturn:
        raise TypeError("a Decision is neither true nor false: read .permitted, or call .require()")


def objection(decision: Decision) -> WritError:
    if decision.outcome == "error":
        return NoDecision(f"no decision was made ({decision.code}): {decision.reason}")
    return Refusal("DENIED" if decision.outcome == "deny" else "NEEDS_APPROVAL", decision.reason)


def unsigned(sent: decision_pb2.Decision) -> Decision:
    """Returns what the server said, without the receipt that would let it count as a permit."""
    if sent.outcome not in _OUTCOMES:
        raise Unverified("the server's answer has no outcome that this client knows")
    return Decision(
        _OUTCOMES[sent.outcome],
        sent.code,
        sent.reason,
        sent.mandate_ref,
        sent.clause,
        sent.clause_note,
        sent.action_digest,
        charge_id=sent.charge_id,
        budgets=tuple(sent.budgets),
    )
