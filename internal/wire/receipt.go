package wire

import (
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/receipt"
)

// Receipt converts a message, which may be nil.
func Receipt(m *writv1.Receipt) receipt.Receipt {
	return receipt.Receipt{
		Type: m.GetType(), Kid: m.GetKid(), Outcome: m.GetOutcome(), ActionDigest: m.GetActionDigest(),
		MandateDigest: m.GetMandateDigest(), MandateRef: m.GetMandateRef(), Clause: m.GetClause(),
		IssuedAt: m.GetIssuedAt(), NotAfter: m.GetNotAfter(), Signature: m.GetSignature(),
		Salt: m.GetSalt(), Path: m.GetPath(),
	}
}

// Grant converts a message, which may be nil.
func Grant(m *writv1.Grant) receipt.Grant {
	return receipt.Grant{
		Type: m.GetType(), Kid: m.GetKid(), RequestID: m.GetRequestId(), Caller: m.GetCaller(),
		ActionDigest: m.GetActionDigest(), EffectsDigest: m.GetEffectsDigest(),
		MandateDigest: m.GetMandateDigest(), MandateRef: m.GetMandateRef(), Approvers: m.GetApprovers(),
		IssuedAt: m.GetIssuedAt(), NotAfter: m.GetNotAfter(), Signature: m.GetSignature(),
	}
}

// GrantProto is the reverse of Grant.
func GrantProto(g receipt.Grant) *writv1.Grant {
	return &writv1.Grant{
		Type: g.Type, Kid: g.Kid, RequestId: g.RequestID, Caller: g.Caller,
		ActionDigest: g.ActionDigest, EffectsDigest: g.EffectsDigest,
		MandateDigest: g.MandateDigest, MandateRef: g.MandateRef, Approvers: g.Approvers,
		IssuedAt: g.IssuedAt, NotAfter: g.NotAfter, Signature: g.Signature,
	}
}
