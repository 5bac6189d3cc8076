package store

import (
	"encoding/json"
	"testing"

	"github.com/writ/writ/internal/approval"
)

func FuzzARecordIsReadAgainAfterAChange(f *testing.F) {
	f.Add(`{"id":"a","later":[1],"answers":[{"approver":"ana","via":"sso"}],"terms":{"rules":null,"more":{}}}`)
	f.Add(` { "answers" : null , "grant" : { "x" : 1 } , "y" : 2 } `)
	f.Fuzz(func(t *testing.T, text string) {
		var before, again approval.Request
		source, err := decodeRecord([]byte(text), &before)
		if err != nil {
			return
		}
		after := before.Clone()
		after.Stage, after.Answers = approval.Rejected, append(after.Answers, approval.Answer{Approver: "bo"})
		written, err := encodeRecord(after, &before, source)
		if err != nil {
			return
		}
		if _, err := decodeRecord(written, &again); err != nil {
			t.Fatal(err)
		}
		got, _ := json.Marshal(&again)
		if want, _ := json.Marshal(after); string(got) != string(want) {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
