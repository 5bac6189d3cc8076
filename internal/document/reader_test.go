package document

import (
	"fmt"
	"strings"
	"testing"
)

func readPet(t *testing.T, r *Reader, text string) {
	t.Helper()
	doc, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	pet := r.Object(At(&doc, ""), "name", "tame", "toys")
	r.Filled(pet.Get("name"))
	r.Bool(pet.Get("tame"))
	if toys := pet.Get("toys"); toys.Given() {
		for _, item := range r.List(toys) {
			r.Choice(r.Object(item, "shape").Get("shape"), []string{"ball", "bone"})
		}
	}
}

func TestAReaderGivesPlaceAndCauseAndNoSecret(t *testing.T) {
	secret := "writ_" + strings.Repeat("aB3", 14) + "z"
	const toys = "name: a\ntoys: "
	for text, want := range map[string]string{
		toys + "[{shape: ball}]": "",
		"[]":                     "1:1 bad_value : this must be an object, not a list: its fields are name, tame, toys",
		"tame: true":             "1:1 missing_field name: `name` is missing",
		"name: ' '":              "1:7 bad_value name: `name` must not be blank: give it a value",
		"name:":                  "bad_value name: `name` must be text, not null",
		"name: a\ntame: 'true'":  "2:7 bad_value tame: `tame` must be true or false",
		"tame: true\nNmae: a":    "2:1 unknown_field Nmae: `Nmae` is not a known field: did you mean `name`?",
		"colour: red":            "`colour` is not a known field: the fields here are name, tame, toys",
		secret + ": a":           "unknown_field (hidden): `(hidden)` is not a known field",
		toys + "ball":            "2:7 bad_value toys: `toys` must be a list, not text",
		toys + "[{}]":            "2:8 missing_field toys[0].shape: `shape` is missing",
		toys + "[{shape: bal}]":  "toys[0].shape: `shape` must be one of ball, bone: did you mean `ball`?",

		toys + "[{shape: " + secret + "}]": "must be one of ball, bone",
	} {
		var r Reader
		readPet(t, &r, text)
		got := ""
		if p := r.First; p != nil {
			got = fmt.Sprintf("%d:%d %s %s: %v", p.Pos.Line, p.Pos.Column, p.Code, p.Path, r.Err())
		}
		if (r.Err() == nil) != (want == "") || !strings.Contains(got, want) || strings.Contains(got, secret) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAPrivateReaderNamesNoUnknownField(t *testing.T) {
	r := Reader{Private: true}
	readPet(t, &r, "nmae: a")
	if got := fmt.Sprint(*r.First, r.Err()); strings.Contains(got, "nmae") || !strings.Contains(got, "mean `name`") {
		t.Error(got)
	}
}

func TestReportIsGivenEveryProblem(t *testing.T) {
	var paths []string
	readPet(t, &Reader{Report: func(p Problem) { paths = append(paths, p.Path) }}, "a: 1\nb: 2\ntoys: [{shape: 1}, {}]")
	if got := strings.Join(paths, " "); got != "a b name toys[0].shape toys[1].shape" {
		t.Error(got)
	}
}
