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
	if err := onlyFields(root, "destinations"); err != nil {
		return nil, err
	}
	list, ok := root.Get("destinations")
	switch {
	case !ok:
		return nil, refuse(root, "`destinations` is missing")
	case list.Kind != canonjson.Array:
		return nil, refuse(list, "`destinations` must be a list, not "+list.Kind.Describe())
	case len(list.Items) > maxDestinations:
		return nil, refuse(list, fmt.Sprintf("there are %d destinations, and the limit is %d", len(list.Items), maxDestinations))
	}
	var all Destinations
	for _, item := range list.Items {
		d, err := readDestination(item)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(all, func(other *Destination) bool { return other.Name == d.Name }) {
			return nil, refuse(item, "an earlier destination has the same `name`")
		}
		all = append(all, d)
	}
	return all, nil
}

func readDestination(item canonjson.Value) (*Destination, error) {
	if err := onlyFields(item, "name", "url", "format", "secret", "mandates"); err != nil {
		return nil, err
	}
	d := new(Destination)
	for _, f := range []struct {
		name     string
		required bool
		read     func(string) error
	}{{"name", true, d.readName}, {"url", true, d.readURL}, {"format", false, d.readFormat}, {"secret", false, d.readSecret}} {
		switch v, ok := item.Get(f.name); {
		case !ok && f.required:
			return nil, refuse(item, "`"+f.name+"` is missing")
		case !ok:
		case v.Kind != canonjson.String:
			return nil, refuse(v, "`"+f.name+"` must be text, not "+v.Kind.Describe())
		default:
			if err := f.read(v.Text); err != nil {
				return nil, refuse(v, "`"+f.name+"` "+err.Error())
			}
		}
	}
	if !d.slack && d.signer == nil {
		return nil, refuse(item, "`secret` is missing: add one, or set `format` to slack")
	}
	if list, ok := item.Get("mandates"); ok {
		if len(list.Items) == 0 {
			return nil, refuse(list, "`mandates` must be a list of one or more ids: leave it out to cover every mandate")
		}
		for _, id := range list.Items {
			if id.Kind != canonjson.String || id.Text == "" {
				return nil, refuse(id, "a mandate's id must be text that is not empty: put it in quotes")
			}
			d.Mandates = append(d.Mandates, id.Text)
		}
	}
	return d, nil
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

func onlyFields(v canonjson.Value, known ...string) error {
	fields := "the fields here are " + strings.Join(known, ", ")
	if v.Kind != canonjson.Object {
		return refuse(v, "this must be an object, not "+v.Kind.Describe()+": "+fields)
	}
	for _, m := range v.Members {
		if !slices.Contains(known, m.Name) {
			return &canonjson.Error{Pos: m.Pos, Message: "this is not a known field: " + fields}
		}
	}
	return nil
}

func refuse(v canonjson.Value, message string) error {
	return &canonjson.Error{Pos: v.Pos, Message: message}
}
