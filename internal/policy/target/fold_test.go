package target

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

var folds = map[string]string{
	"/a/b":                                "/a/b/",
	`\A\\.\b/`:                            "/a/b/",
	"a//b":                                "./a/b/",
	".":                                   "./",
	"//":                                  "/",
	"~/.ssh":                              "./~/.ssh/",
	"/a/.../b..":                          "/a/.../b../",
	"/100% done/%2541%":                   "/100% done/a%/",
	"%2Fa":                                "/a/",
	"/%" + strings.Repeat("25", 7) + "41": "/a/",
	"/DONNE\u0301ES/Straße":               "/données/strasse/",
	"/\u13a0\uab70":                       "/\uab70\uab70/",
	"HTTPS://u:p@Host.:0443?q#f":          "./https:/host/?q#f/",
	"http://host:443/a#f?q":               "./http:/host:443/a/#f?q/",
	"ws://host:/":                         "./ws:/host/",
	"ftp://host:021":                      "./ftp:/host:21/",
	"http://[::1]:80/":                    "./http:/[::1]/",
	"http://[::80]/":                      "./http:/[::80]/",
	"https://a%40b@c/":                    "./https:/c/",
	"https://ｂlo\u00adcked%E3%80%82x。":    "./https:/blocked.x/",
	"https://BÜCHER.example/":             "./https:/xn--bcher-kva.example/",
	"https://faß.de/":                     "./https:/xn--fa-hia.de/",
	"https://ａ_b.-ｃ.example/":             "./https:/a_b.-c.example/",
	"file:///etc/x":                       "./file:/etc/x/",
	"/a?b":                                "/a?b/",
}

var unsafe = map[string]error{
	"..":                                  errParent,
	`/a\%252e.\b`:                         errParent,
	"https://h/a/..?q":                    errParent,
	"file://../a":                         errParent,
	`s3://a\@b/`:                          errBackslash,
	"/%" + strings.Repeat("25", 8) + "41": errLayers,
	"x://%" + strings.Repeat("25", 8) + "41/":     errLayers,
	"x://%" + strings.Repeat("25", 8) + "41@host": errLayers,
	"/a\x7f":          errControl,
	"/a\u0085":        errControl,
	"WSS://h/\u00a0":  errSpace,
	"\u3000http://h/": errSpace,
	"http:/h":         errNoHost,
	`http:\\h`:        errNoHost,
	"http://u@:80/":   errNoHost,
	"http://\u00ad/":  errNoHost,
}

func TestFolding(t *testing.T) {
	for text, want := range folds {
		if got, err := AppendFolded([]byte("kept"), text, false); err != nil || string(got) != "kept"+want {
			t.Errorf("%q folds to %q, %v; want %q", text, got, err, want)
		}
	}
	for text, want := range unsafe {
		if _, err := AppendFolded(nil, text, false); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
	if _, err := AppendFolded(nil, "echo a\n\techo b", true); err != nil {
		t.Errorf("a command line may have control characters: %v", err)
	}
}

func TestPlainTargetsDoNotAllocate(t *testing.T) {
	buf := make([]byte, 0, 128)
	for _, text := range []string{"/Users/a/README.md", "https://u@API.example:443/a?b=c"} {
		if n := testing.AllocsPerRun(10, func() { _, _ = AppendFolded(buf, text, false) }); n != 0 {
			t.Errorf("%q: %v allocations", text, n)
		}
	}
}

func TestPrefixes(t *testing.T) {
	for prefix, ok := range map[string]bool{
		"/": true, "file:///": true, "FILE://": true, "s3://b/": true, "c:/": true,
		"s3://": false, "s3://u@/": false, "https:/": false, "/a/../": false, "/a\n/": false,
	} {
		if err := CheckPrefix(prefix); (err == nil) != ok || err != nil && strings.HasSuffix(err.Error(), ": ") {
			t.Errorf("CheckPrefix(%q) = %v", prefix, err)
		}
	}
	for prefix, want := range map[string]bool{"~/": true, "%7e/a/": true, "~u/": false, "/~/": false, "/home/u/": false} {
		if IsHome(prefix) != want {
			t.Errorf("IsHome(%q) is not %v", prefix, want)
		}
	}
	for text, want := range map[string]string{
		"/root/a": "/root/", "/home/u": "/home/u/", "/Users/U/a": "/users/u/", `Z:\Users\u\a`: "./z:/users/u/",
		"/home": "", "/rooted/a": "", "home/u/a": "", "1:/users/u/": "", "/xc:/users/u/": "",
	} {
		if folded := FoldPrefix(text); folded[:HomeLength([]byte(folded))] != want {
			t.Errorf("the home of %q is not %q", text, want)
		}
	}
}

func FuzzFold(f *testing.F) {
	for text := range folds {
		f.Add(text)
	}
	for text := range unsafe {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		out, err := AppendFolded(nil, text, false)
		if err != nil {
			return
		}
		folded := string(out)
		body, relative := strings.CutPrefix(folded, Relative)
		if !relative {
			body = strings.TrimPrefix(folded, Absolute)
		}
		segments := strings.Split(body, "/")
		if body == folded || segments[len(segments)-1] != "" || strings.ContainsAny(body, `\ABCDEFGHIJKLMNOPQRSTUVWXYZ`) ||
			slices.ContainsFunc(segments[:len(segments)-1], func(s string) bool { return s == "" || s == "." || s == ".." }) {
			t.Fatalf("%q folds to %q, which is not in the folded form", text, folded)
		}
		if HomeLength(out) > len(out) {
			t.Fatalf("the home of %q is longer than it", folded)
		}
		// The analysis relies on this: what is literally under a prefix is under it when folded.
		if prefix := text[:strings.LastIndexByte(text, '/')+1]; prefix != "" && CheckPrefix(prefix) == nil {
			if above := FoldPrefix(prefix); !strings.HasPrefix(folded, above) {
				t.Fatalf("%q folds to %q, outside its prefix's %q", text, folded, above)
			}
		}
		// An escape sends the text down the slow path, which must agree with the quick one.
		if slow, err := AppendFolded(nil, text+"/%2e", false); err == nil && text != "" && !strings.HasSuffix(text, "/") && string(slow) != folded {
			t.Fatalf("%q folds to %q, but to %q with a final dot segment", text, folded, slow)
		}
	})
}

// BenchmarkFold shows that the cost of a byte does not grow with the target's length.
func BenchmarkFold(b *testing.B) {
	for _, shape := range []struct{ name, start, unit string }{
		{"plain", "/", "Ab/"}, {"escaped", "/", "%252541"}, {"marks", "/a", "\u0301\u0323"},
		{"labels", "https://", "ü."}, {"host", "https://", "報告書ñ"}, {"punycode", "https://ü.xn--", "ab9"},
	} {
		for name, size := range map[string]int{"4KiB": 4 << 10, "64KiB": 64 << 10} {
			text := shape.start + strings.Repeat(shape.unit, size/len(shape.unit))
			b.Run(shape.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				var buf []byte
				for b.Loop() {
					buf, _ = AppendFolded(buf[:0], text, false)
				}
			})
		}
	}
}
