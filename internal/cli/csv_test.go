package cli

import (
	"strings"
	"testing"
)

func TestNoCellIsAFormula(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-rf": "'-rf", "@SUM(A1)": "'@SUM(A1)", "  =1": "'  =1", "＝1": "'＝1",
		"a;=1": "a;'=1", `a;"=1`: `"a;'""=1"`, "a,=1": `"a,=1"`, "a-b=c": "a-b=c", "größe": "größe",
	} {
		var out strings.Builder
		if err := newSheet(&out, cell).flush(); err != nil || out.String() != want+"\n" {
			t.Errorf("%q gave %q, %v; want %q", cell, out.String(), err, want)
		}
	}
	var out strings.Builder
	if err := newSheet(&out, "\t=1", "a\r\n=1\x1b[2J").flush(); err != nil || strings.ContainsAny(out.String(), "\t\r\x1b") ||
		strings.Count(out.String(), "\n") != 1 {
		t.Errorf("control characters gave %q, %v", out.String(), err)
	}
}
