package hook

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/writ/writ/internal/document/canonjson"
)

// blank is a space to Go, to Rust or to JavaScript.
func blank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func fetch(name string) reader {
	return func(e *event) error {
		return e.each([]string{name}, e.get)
	}
}

// bareSite matches a URL with no path, for which every client asks for "/".
var bareSite = regexp.MustCompile(`^((?i:https?)://[A-Za-z0-9.-]+(?::\d+)?)([?#]|$)`)

// get leaves out the prompt, which says only what to make of the page.
func (e *event) get(url string) error {
	return e.add("network", "get", bareSite.ReplaceAllString(url, "$1/$2"), canonjson.Map(e.without("prompt")...))
}

// fetchFromPrompt takes each URL up to the next space, as Gemini CLI does, and any URL within that too.
func fetchFromPrompt(e *event) error {
	if err := fetch("url")(e); err != nil {
		return err
	}
	scheme := regexp.MustCompile(`(?i)https?:[/\\]*|[a-z][a-z0-9+.-]*://`)
	return e.each([]string{"prompt"}, func(prompt string) error {
		for word := range strings.FieldsFuncSeq(prompt, blank) {
			for _, at := range scheme.FindAllStringIndex(word, -1) {
				if err := e.get(word[at[0]:]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
