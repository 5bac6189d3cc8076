package issuer

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// Discovery is what Writ reads of an issuer's OpenID configuration. Its addresses have been checked.
type Discovery struct {
	Issuer  string `json:"issuer"`
	JWKSURL string `json:"jwks_uri"`
	// These two are sure to be set for an issuer of approvers.
	AuthURL  string `json:"authorization_endpoint"`
	TokenURL string `json:"token_endpoint"`

	UserInfoURL string   `json:"userinfo_endpoint"`
	Scopes      []string `json:"scopes_supported"`
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

// Discover returns the issuer's configuration, and waits for it only if it has never been had.
func (i *Issuer) Discover(ctx context.Context) (*Discovery, error) {
	held := i.keys.held.Load()
	if held.discovery == nil {
		held = i.keys.renew(ctx)
	}
	if held.discovery == nil {
		return nil, cmp.Or(held.fault, ctx.Err(), errors.New("the issuer is not asked for its configuration"))
	}
	return held.discovery, nil
}

// Client trusts the issuer's CA, follows no redirect to another site, and bounds a call's time.
func (i *Issuer) Client() *http.Client { return i.keys.client }

func clientTrusting(pem []byte) (*http.Client, error) {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New("it holds no certificate in PEM")
	}
	return newClient(roots), nil
}

func newClient(roots *x509.CertPool) *http.Client {
	return &http.Client{
		Timeout: 2 * fetchWithin,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute,
			TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if first := via[0].URL; len(via) > 3 || next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// refusing is the transport of an issuer whose files cannot be used.
type refusing struct{}

func (refusing) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("the issuer's files cannot be used")
}

func (k *keys) discover(ctx context.Context) (*Discovery, error) {
	address := strings.TrimSuffix(k.url, "/") + "/.well-known/openid-configuration"
	text, err := k.get(ctx, address)
	if err != nil {
		return nil, err
	}
	var d Discovery
	if json.Unmarshal(text, &d) != nil {
		return nil, fmt.Errorf("%s is not an OpenID configuration", address)
	}
	if d.Issuer != k.url {
		return nil, fmt.Errorf("%s calls the issuer %.200q, and `url` must be exactly that", address, d.Issuer)
	}
	for _, endpoint := range []struct {
		field, url string
		needed     bool
	}{
		{"jwks_uri", d.JWKSURL, k.jwks == ""},
		{"authorization_endpoint", d.AuthURL, k.approvers},
		{"token_endpoint", d.TokenURL, k.approvers},
		{"userinfo_endpoint", d.UserInfoURL, k.approvers && d.UserInfoURL != ""},
	} {
		err := checkURL(endpoint.url)
		if err == nil && strings.HasPrefix(k.url, "https:") && !strings.HasPrefix(endpoint.url, "https:") {
			err = errors.New("must use https, as the issuer does")
		}
		if err != nil && endpoint.needed {
			return nil, fmt.Errorf("%s: its %s %w", address, endpoint.field, err)
		}
	}
	return &d, nil
}

// get quotes no reply in its errors, since one could echo the bearer token.
func (k *keys) get(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if k.tokenFile != "" {
		token, err := readSecret("token_file", k.tokenFile)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	reply, err := k.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if code := reply.StatusCode; code != http.StatusOK {
		advice := ""
		if code == http.StatusUnauthorized || code == http.StatusForbidden {
			advice = ": give a `token_file` that it accepts, or a `jwks_file`"
		} else if code/100 == 3 {
			advice = ": a redirect to another site is not followed"
		}
		return nil, fmt.Errorf("%s answered %d %s%s", address, code, http.StatusText(code), advice)
	}
	text, err := io.ReadAll(io.LimitReader(reply.Body, maxBytes+1))
	if len(text) > maxBytes {
		err = errTooLarge
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return text, nil
}
