package hook

import (
	"regexp"
	"strings"
	"unicode"
)

// blank is a space to Go, to Rust or to JavaScript.
func blank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func fetch(name string) reader {
	return func(e *event) error {
		return e.each([]string{name}, func(url string) error { return e.add("network", "get", url, e.input) })
	}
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
				if err := e.add("network", "get", word[at[0]:], e.input); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
