package issuer

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/platform/loopback"
)

const maxIssuers = 100

// Entry is one issuer of the file. Its paths have been joined to the file's folder.
type Entry struct {
	// URL is the iss claim of its tokens.
	Name, URL string
	// Audience is what workloads' or users' tokens must name. It is empty in an entry for approvers alone.
	Audience                    string
	JWKSFile, CAFile, TokenFile string
	// An entry with neither of these is for workloads.
	Users     *Users
	Approvers *Approvers
}

// Users says what is taken from an end user's token.
type Users struct {
	NameClaim string
	Claims    []string
}

// Approvers says how people sign in at an issuer, and what their groups there give them.
type Approvers struct {
	// ClientSecretFile is empty for a public client.
	ClientID, ClientSecretFile string
	// NameClaim is empty unless the file gives one. GroupsClaim is "groups" by default.
	NameClaim, GroupsClaim string
	// Scopes is nil unless the file gives them.
	Scopes []string
	Grants []Grant
}

// Grant gives mandates and approval groups to the members of one of the issuer's groups.
type Grant struct {
	MemberOf         string
	Mandates, Groups []string
}

// Use is what a token is taken for.
type Use string

// The uses, as the words of a message.
const (
	ForWorkloads Use = "workloads"
	ForUsers     Use = "users"
	ForApprovers Use = "approvers"
)

var uses = []Use{ForWorkloads, ForUsers, ForApprovers}

// audience is empty unless the entry has that use.
func (e *Entry) audience(use Use) string {
	switch {
	case use == ForApprovers && e.Approvers != nil:
		return e.Approvers.ClientID
	case use == ForUsers && e.Users != nil, use == ForWorkloads && e.Users == nil && e.Approvers == nil:
		return e.Audience
	}
	return ""
}

// Serves reports whether the entry has that use.
func (e *Entry) Serves(use Use) bool { return e.audience(use) != "" }

// CheckName says what is wrong with an issuer's name, as the end of a sentence.
func CheckName(name string) error {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("._-", r)
	}
	if n := len([]rune(name)); n == 0 || n > 60 || strings.ContainsFunc(name, odd) {
		return errors.New("must be 1 to 60 letters, digits, dots, hyphens and underscores")
	}
	return nil
}

// checkURL allows plain HTTP only on this machine.
func checkURL(text string) error {
	u, err := url.Parse(text)
	switch {
	case strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
		return errors.New("has a space, a line break or an invisible character")
	case err != nil || u.Hostname() == "":
		return errors.New("is not an address with a scheme and a host")
	case u.Scheme != "https" && (u.Scheme != "http" || !loopback.Is(u.Host)):
		return errors.New("must use https, or http to a loopback address")
	case u.User != nil:
		return errors.New("cannot hold a user name or password")
	}
	return nil
}

type reader struct {
	document.Reader
	dir string
}

func parse(file []byte, dir string) ([]Entry, error) {
	text, err := document.Decode(file)
	if err != nil {
		return nil, err
	}
	root, err := document.Parse(text)
	if err != nil {
		return nil, err
	}
	r := &reader{dir: dir}
	list := r.Object(document.At(&root, ""), "issuers").Get("issuers")
	if len(list.Items) > maxIssuers {
		r.Fail(list, fmt.Sprintf("has %d entries, and the limit is %d", len(list.Items), maxIssuers))
		return nil, r.Err()
	}
	var entries []Entry
	taken := map[[2]string]bool{}
	for _, item := range r.List(list) {
		e := r.entry(item)
		if slices.ContainsFunc(entries, func(other Entry) bool { return other.Name == e.Name }) {
			r.Fail(item, "has the same `name` as an earlier issuer")
		}
		if e.Approvers != nil && slices.ContainsFunc(entries, func(o Entry) bool { return o.URL == e.URL && o.Approvers != nil }) {
			r.Fail(item, "has `approvers` at the same `url` as an earlier issuer: put all the `grants` in one")
		}
		for _, use := range uses {
			key := [2]string{e.URL, e.audience(use)}
			if e.Serves(use) && taken[key] {
				r.Fail(item, "repeats an `audience` or `client_id` at one `url`: each use needs its own, "+
					"or a token for one would pass for the other")
			}
			taken[key] = true
		}
		entries = append(entries, e)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return entries, nil
}

func (r *reader) entry(item document.Node) Entry {
	f := r.Object(item, "name", "url", "audience", "jwks_file", "ca_file", "token_file", "users", "approvers")
	e := Entry{
		Name: r.checked(f.Get("name"), CheckName), URL: r.checked(f.Get("url"), checkURL),
		JWKSFile: r.path(f.Get("jwks_file")), CAFile: r.path(f.Get("ca_file")), TokenFile: r.path(f.Get("token_file")),
	}
	if strings.ContainsAny(e.URL, "?#") {
		r.Fail(f.Get("url"), "cannot have a query or a fragment")
	}
	if n := f.Get("users"); n.Given() {
		users := r.Object(n, "name_claim", "claims")
		e.Users = &Users{cmp.Or(r.word(users.Get("name_claim")), "sub"), r.words(users.Get("claims"))}
	}
	if n := f.Get("approvers"); n.Given() {
		e.Approvers = r.approvers(n)
	}
	switch audience := f.Get("audience"); {
	case e.Approvers != nil && e.Users == nil:
		if audience.Given() && r.word(audience) != e.Approvers.ClientID {
			r.Fail(audience, "is not used by `approvers`, whose audience is `client_id`: "+
				"for workloads, add another issuer with the same `url`")
		}
	case !audience.Given():
		r.Missing(audience, "give the `aud` claim of the tokens that are meant for Writ")
	default:
		e.Audience = r.word(audience)
	}
	return e
}

func (r *reader) approvers(n document.Node) *Approvers {
	f := r.AdvisedObject(n,
		[]string{"client_id", "client_secret_file", "name_claim", "groups_claim", "scopes", "grants"},
		map[string]string{"client_secret": "put the secret in a file of its own, and give `client_secret_file`"})
	a := &Approvers{
		ClientID: r.checked(f.Get("client_id"), tidy), ClientSecretFile: r.path(f.Get("client_secret_file")),
		NameClaim: r.word(f.Get("name_claim")), GroupsClaim: cmp.Or(r.word(f.Get("groups_claim")), "groups"),
		Scopes: r.words(f.Get("scopes")),
	}
	for _, item := range r.List(f.Get("grants")) {
		g := r.Object(item, "member_of", "mandates", "groups")
		grant := Grant{r.checked(g.Get("member_of"), tidy), r.words(g.Get("mandates")), r.words(g.Get("groups"))}
		if len(grant.Mandates)+len(grant.Groups) == 0 {
			r.Fail(item, "gives nothing: list `mandates`, `groups` or both")
		}
		a.Grants = append(a.Grants, grant)
	}
	return a
}

func tidy(text string) error {
	if text == "" || text != strings.TrimSpace(text) {
		return errors.New("is blank, or begins or ends with a space")
	}
	return nil
}

func (r *reader) checked(n document.Node, check func(string) error) string {
	text, ok := r.Text(n)
	if err := check(text); ok && err != nil {
		r.Fail(n, err.Error())
	}
	return text
}

// word, words and path read fields that may be left out.
func (r *reader) word(n document.Node) string {
	if !n.Given() {
		return ""
	}
	return r.checked(n, tidy)
}

func (r *reader) words(n document.Node) (words []string) {
	if n.Given() {
		for _, item := range r.List(n) {
			words = append(words, r.checked(item, tidy))
		}
	}
	return words
}

func (r *reader) path(n document.Node) string {
	path := r.word(n)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.dir, path)
}
