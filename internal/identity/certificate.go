package identity

import (
	"crypto/x509"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// san is a subject alternative name in a form that can key a map: a URI, or a DNS name as a bare Host.
type san = url.URL

var dnsName = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)

func parseIdentity(text string) (san, error) {
	if dnsName.MatchString(text) {
		return san{Host: strings.ToLower(text)}, nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme == "" || u.User != nil || u.Host == "" && u.Scheme != "urn" ||
		strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '*' }) {
		return san{}, fmt.Errorf("the identity %q must be a URI, such as spiffe://example.org/tool, or a DNS name, with no wildcard", text)
	}
	return *u, nil
}

// AddIdentified stores a new caller that has no key, and is known by its client certificate.
func AddIdentified(dataDir string, p Principal) error {
	name, err := parseIdentity(p.Identity)
	if err != nil {
		return err
	}
	others, _ := List(dataDir) // a file that cannot be read holds no identity
	for _, other := range others {
		if taken, err := parseIdentity(other.Identity); err == nil && taken == name {
			return fmt.Errorf("%s has that identity already", other.Name)
		}
	}
	return p.create(dataDir)
}

// ByCertificate returns the caller that a verified certificate names. It is nil if the certificate
// names none, or several, or has an identity that two principals share.
func (r *Registry) ByCertificate(leaf *x509.Certificate) *Principal {
	if p := r.index.Load().named(leaf); p != nil || !r.early.Allow() {
		return p
	}
	r.Poll()
	return r.index.Load().named(leaf)
}

func (x *index) named(leaf *x509.Certificate) *Principal {
	var found *Principal
	ambiguous := false
	consider := func(name san) {
		if p, known := x.byIdentity[name]; known {
			ambiguous = ambiguous || p == nil || found != nil && found != p
			found = p
		}
	}
	for _, uri := range leaf.URIs {
		if uri.Scheme != "" { // or it could pass for a DNS name
			consider(*uri)
		}
	}
	for _, host := range leaf.DNSNames {
		consider(san{Host: strings.ToLower(host)})
	}
	if ambiguous {
		return nil
	}
	return found
}
