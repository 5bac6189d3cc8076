package storetest_test

import (
	"errors"
	"testing"
	"time"

	"github.com/writ/writ/internal/store"
)

var operator = store.Operator{Name: "operator", At: now.Add(time.Hour)}

func TestClaimIsByAnyKnownKey(t *testing.T) {
	r, ctx := fresh(t), t.Context()
	want(t, must(r.view.Claimed()), false)
	want(t, r.Claim(ctx, "first"), nil)
	want(t, must(r.view.Claimed()), true)
	want(t, errors.Is(r.Claim(ctx, "second"), store.ErrOtherKeys), true)
	want(t, r.Claim(ctx, "first", "second"), nil)
	want(t, r.Claim(ctx, "second"), nil)
}

func TestFreezes(t *testing.T) {
	r := fresh(t)
	set := func(scope, name string, frozen bool) bool {
		return must(r.SetFrozen(t.Context(), store.Target{Scope: scope, Name: name}, frozen, operator))
	}
	names := func(freezes []store.Freeze, err error) (names []string) {
		for _, f := range must(freezes, err) {
			want(t, f.Since.UTC(), operator.At)
			names = append(names, f.Name)
		}
		return names
	}
	want(t, []bool{set(store.ScopeMandate, "a", true), set(store.ScopeMandate, "a", true)}, "[true false]")
	set(store.ScopeMandate, "B", true)
	set(store.ScopeCaller, "tool", true)
	want(t, names(r.view.Freezes()), "[tool B a]")
	want(t, must(r.view.Frozen("tool", "a")), "caller")
	want(t, must(r.view.Frozen("a", "tool")), "")
	set(store.ScopeMandate, "a", false)
	want(t, []any{names(r.view.Freezes()), r.size()}, "[[tool B] 4]")
}

func TestErasure(t *testing.T) {
	r, ctx := fresh(t), t.Context()
	left := func() int { return len(must(r.view.Contents([]int64{0, 1, 2}))) }
	r.open("a", "tool", "m")
	r.open("b", "tool", "m")
	want(t, r.Erase(ctx, []string{"a"}, operator), nil)
	want(t, []any{must(r.Sweep(ctx, now)), left()}, "[0 1]")
	want(t, []any{must(r.Sweep(ctx, now.Add(time.Second))), left()}, "[1 0]")
	r.open("c", "tool", "m")
	want(t, must(r.EraseBefore(ctx, now.Add(time.Second), operator)), 1)
	want(t, r.Scrub(ctx), nil)
	want(t, len(must(r.view.Entries(0, 9, true))), 5)
}
