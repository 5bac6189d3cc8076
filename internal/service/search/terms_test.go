package search

import (
	"strings"
	"testing"
)

func TestFit(t *testing.T) {
	for _, c := range []struct {
		search, fields string
		want           fit
	}{
		{"cust-1", "customers/CUST-1", exact},
		{"cust-1", "Refund cust-10, then cust-1.", exact},
		{"cust-1", "cust-10|cust-1-old|my_cust-1", partial},
		{"10", "10.50", partial},
		{"cust-1 refund", "cust-1|refunded", partial},
		{"cust-1 refund", "cust-1", none},
		{`"cust-1"`, "cust-10", none},
		{`"delete user"`, "Delete\u00a0\n user 7", exact},
		{`“delete user” 7`, "user 7, delete", none},
		{`"delete user`, "delete|user", none},
		{`"say hi"`, `Say "hi"`, exact},
		{`"報告"`, "月次報告書", exact},
		{`""`, "anything", exact},
	} {
		if got := fitOf(parse(c.search), strings.Split(c.fields, "|")); got != c.want {
			t.Errorf("%s in %q: got %d, want %d", c.search, c.fields, got, c.want)
		}
	}
}

func FuzzATextFindsItself(f *testing.F) {
	for _, seed := range []string{`a "b  c" d`, "“é", "-", "\xff\"", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := fitOf(parse(text), []string{"other", text}); got != exact {
			t.Errorf("%q: got %d", text, got)
		}
	})
}
