package action_test

import (
	"strings"
	"testing"

	"github.com/writ/writ/internal/policy/action"
)

func TestWorkspaceMustBeAbsolute(t *testing.T) {
	for path, sound := range map[string]bool{
		"/": true, "/w/a..b": true, `C:\repo`: true, "d:/repo/": true, `\\server\share`: true, "/ホーム/*": true,
		"repo": false, "./repo": false, "~/repo": false, "C:repo": false, "/w/../x": false, `C:\w\..`: false, " /w": false,
		"/" + strings.Repeat("a", action.MaxFolderBytes): false,
	} {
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
