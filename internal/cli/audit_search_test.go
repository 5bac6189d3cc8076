package cli

import (
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

func TestAListingWaitsForTheIndexAndFollowsEveryPage(t *testing.T) {
	var asked []string
	l := listing[*writv1.AuditRow]{page: func(_ writv1.AuditServiceClient, _ period, token string) ([]*writv1.AuditRow, string, error) {
		if asked = append(asked, token); len(asked)%2 == 1 {
			return nil, "", status.Error(codes.Aborted, "half is indexed")
		}
		return []*writv1.AuditRow{{}}, map[string]string{"": "second"}[token], nil
	}}
	var notes strings.Builder
	total := 0
	for rows, err := range l.pages(&terminal{err: &notes}, nil, period{}) {
		if total += len(rows); err != nil {
			t.Fatal(err)
		}
	}
	if total != 2 || strings.Join(asked, ",") != ",,second,second" || !strings.Contains(notes.String(), "half is indexed") {
		t.Errorf("got %d rows after asking for %q, and said %q", total, asked, notes.String())
	}
}
