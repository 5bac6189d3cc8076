package notify

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/platform/loopback"
)

const (
	maxFileBytes    = 1 << 20
	maxDestinations = 100
	secretPrefix    = "whsec_"
	// Standard Webhooks sets these bounds.
	minSecretBytes, maxSecretBytes = 24, 64
)

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._-]{0,59}$`) })

// Load reads a webhooks file. Its errors quote nothing from the file, where any text may be a
// secret in the wrong place.
func Load(path string) (Destinations, error) {
	if strings.Contains(path, "://") || strings.Contains(path, secretPrefix) {
		return nil, errors.New("the webhooks setting takes the path of a file that lists destinations, not a URL or the list itself")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the webhooks file: %w", err)
	}
	defer f.Close()
	file, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the webhooks file: %w", err)
	}
	all, err := parse(file)
	if cause, ok := errors.AsType[*canonjson.Error](err); ok && cause.Pos.Line > 0 {
		return nil, fmt.Errorf("%s:%d:%d: %w", path, cause.Pos.Line, cause.Pos.Column, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return all, nil
}

func parse(file []byte) (Destinations, error) {
	if len(file) > maxFileBytes {
		return nil, errors.New("the file is larger than the limit of 1 MiB")
	}
	text, err := document.Decode(file)
	if err != nil {
		return nil, err
	}
	root, err := document.Parse(text)
	if err != nil {
		return nil, err
	}
	r := &document.Reader{Private: true}
	list := r.Object(document.At(&root, ""), "destinations").Get("destinations")
	if len(list.Items) > maxDestinations {
		r.Fail(list, fmt.Sprintf("has %d entries, and the limit is %d", len(list.Items), maxDestinations))
	}
	var all Destinations
	for _, item := range r.List(list) {
		d := readDestination(r, item)
		if slices.ContainsFunc(all, func(other *Destination) bool { return other.Name == d.Name }) {
			r.Fail(item, "has the same `name` as an earlier destination")
		}
		all = append(all, d)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return all, nil
}

func readDestination(r *document.Reader, item document.Node) *Destination {
	fields := r.Object(item, "name", "url", "format", "secret", "mandates", "events", "details")
	d := &Destination{details: r.Bool(fields.Get("details"))}
	read := func(n document.Node, use func(string) error) {
		if text, ok := r.Text(n); ok {
			if err := use(text); err != nil {
				r.Fail(n, err.Error())
			}
		}
	}
	read(fields.Get("name"), d.readName)
	read(fields.Get("url"), d.readURL)
	if format := fields.Get("format"); format.Given() {
		read(format, d.readFormat)
	}
	if secret := fields.Get("secret"); secret.Given() {
		read(secret, d.readSecret)
	} else if !d.slack {
		r.Missing(secret, "add one, or set `format` to slack")
	}
	if list := fields.Get("mandates"); list.Given() {
		if len(list.Items) == 0 {
			r.Fail(list, "must be a list of one or more ids: leave it out to cover every mandate")
		}
		for _, id := range r.List(list) {
			if r.Optional(id) == "" {
				r.Fail(id, "must not be empty")
			}
			d.Mandates = append(d.Mandates, id.Text)
		}
	}
	if list := fields.Get("events"); list.Given() {
		if len(list.Items) == 0 {
			r.Fail(list, "must be a list of one or more of "+strings.Join(knownEvents, ", "))
		}
		for _, event := range r.List(list) {
			read(event, d.readEvent)
		}
	}
	return d
}

func (d *Destination) readEvent(text string) error {
	if !slices.Contains(knownEvents, text) {
		return errors.New("must be one of " + strings.Join(knownEvents, ", "))
	}
	if !slices.Contains(d.listed, text) {
		d.listed = append(d.listed, text)
	}
	return nil
}

func (d *Destination) readName(text string) error {
	if !namePattern().MatchString(text) || strings.HasPrefix(text, secretPrefix) {
		return errors.New("must be 1 to 60 letters, digits, dots, hyphens and underscores, start with a letter or digit, and not be a secret")
	}
	d.Name = text
	return nil
}

func (d *Destination) readURL(text string) error {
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
	u.Host = strings.ToLower(u.Host) // only "localhost" in lower case is kept from a proxy
	d.url = u
	return nil
}

func (d *Destination) readFormat(text string) error {
	if d.slack = text == "slack"; !d.slack && text != "standard" {
		return errors.New("must be standard or slack")
	}
	return nil
}

func (d *Destination) readSecret(text string) error {
	encoded, prefixed := strings.CutPrefix(text, secretPrefix)
	key, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case d.slack:
		return errors.New("is not used in the slack format: remove it")
	case !prefixed || err != nil:
		return errors.New("must be whsec_ followed by base64, with any final = kept")
	case len(key) < minSecretBytes || len(key) > maxSecretBytes:
		return fmt.Errorf("must hold %d to %d random bytes", minSecretBytes, maxSecretBytes)
	}
	d.signer, err = standardwebhooks.NewWebhookRaw(key)
	return err
}
