package service

import (
	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/wire"
)

var errOmittedAndShared = fail(codes.InvalidArgument,
	"give omit_receipt or shared_signature, not both: with no receipt there is no signature to share")

// sign signs the receipts of one call's decisions, with the key that is in force once all are made.
func (s *Service) sign(req checkOptions, decisions ...*writv1.Decision) error {
	receipts := make([]*writv1.Receipt, 0, len(decisions))
	for _, d := range decisions {
		if d.GetReceipt() != nil {
			receipts = append(receipts, d.GetReceipt())
		}
	}
	if len(receipts) == 0 {
		return nil
	}
	keys, err := signing(s.cfg.Keys, s.cfg.Now())
	if err != nil {
		return err
	}
	signer := keys.Inline
	if req.GetMandateId() != "" {
		signer = keys.Operator
	}
	if req.GetSharedSignature() {
		s.notary.Sign(signer, receipts)
		return nil
	}
	for _, m := range receipts {
		r := wire.Receipt(m)
		r.Sign(signer)
		m.Type, m.Kid, m.Signature = r.Type, r.Kid, r.Signature
	}
	return nil
}
