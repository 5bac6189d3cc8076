package action_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/writ/writ/internal/policy/action"
)

func TestWorkspaceMustBeAbsolute(t *testing.T) {
	accepted := []string{"/", "/w/a..b", `C:\repo`, "d:/repo/", `\\server\share`, "/ホーム/*"}
	refused := []string{
		"repo", "./repo", "~/repo", "C:repo", "/w/../x", `C:\w\..`, " /w", "/" + strings.Repeat("a", action.MaxFolderBytes),
	}
	for i, path := range slices.Concat(accepted, refused) {
		sound := i < len(accepted)
		base := action.Draft{Agent: "a", Kind: "file", Verb: "read", Target: "/w/x", Justification: "A test."}
		withCheckout, withHome := base, base
		withCheckout.Checkout, withHome.Home = path, path
		for _, d := range []action.Draft{withCheckout, withHome} {
			if a := action.Read(d.Document()); (a.Fault == nil) != sound || sound && a.Checkout+a.Home != path {
				t.Errorf("%.20q: got %+v", path, a.Fault)
			}
		}
	}
}
