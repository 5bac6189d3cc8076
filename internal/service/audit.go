package service

import (
	"context"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
)

// signedHead reads the log's head for an auditor, with its checkpoint.
func (s *Service) signedHead(v store.View, who *identity.Principal) (store.Head, string, error) {
	if _, err := s.current(who, identity.Auditor); err != nil {
		return store.Head{}, "", err
	}
	head, err := v.Head()
	if err != nil {
		return head, "", err
	}
	keys, err := signing(s.cfg.Keys, s.cfg.Now())
	if err != nil {
		return head, "", err
	}
	checkpoint, err := head.Checkpoint().Sign(keys.Operator.Key)
	return head, checkpoint, err
}

// GetCheckpoint signs the log as it stands.
func (s *Service) GetCheckpoint(
	ctx context.Context, who *identity.Principal, _ *writv1.GetCheckpointRequest,
) (*writv1.GetCheckpointResponse, error) {
	_, checkpoint, err := s.signedHead(s.cfg.Store.View(ctx), who)
	return &writv1.GetCheckpointResponse{Checkpoint: checkpoint}, err
}

// Export sends the log as it stood when the call began, a page at a time, then its checkpoint.
func (s *Service) Export(
	ctx context.Context, who *identity.Principal, req *writv1.ExportRequest, send func(*writv1.ExportResponse) error,
) error {
	view := s.cfg.Store.View(ctx)
	head, checkpoint, err := s.signedHead(view, who)
	if err != nil {
		return err
	}
	for next := int64(0); ; {
		if _, err := s.current(who, identity.Auditor); err != nil {
			return err
		}
		entries, err := view.Entries(next, head.Tree.Size(), !req.GetOmitContent())
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			return send(&writv1.ExportResponse{Checkpoint: checkpoint})
		}
		page := &writv1.ExportResponse{}
		for _, e := range entries {
			page.Entries, next = append(page.Entries, &writv1.Entry{Index: e.Index, Leaf: e.Leaf, Content: e.Content}),
				e.Index+1
		}
		if err := send(page); err != nil {
			return err
		}
	}
}

// GetProof shows that an entry is in the log.
func (s *Service) GetProof(
	ctx context.Context, who *identity.Principal, req *writv1.GetProofRequest,
) (*writv1.GetProofResponse, error) {
	view, index := s.cfg.Store.View(ctx), req.GetIndex()
	head, checkpoint, err := s.signedHead(view, who)
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= head.Tree.Size() {
		return nil, fail(codes.NotFound, "there is no entry %d: the log has %d, counted from 0", index,
			head.Tree.Size())
	}
	entries, err := view.Entries(index, index+1, false)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, fail(codes.DataLoss, "entry %d is missing from the store", index)
	}
	proof, err := head.Tree.Prove(index, view.Hashes)
	if err != nil {
		return nil, err
	}
	resp := &writv1.GetProofResponse{Entry: &writv1.Entry{Index: index, Leaf: entries[0].Leaf}, Checkpoint: checkpoint}
	for _, hash := range proof {
		resp.Hashes = append(resp.Hashes, hash[:])
	}
	return resp, nil
}
