package main

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/platform/folder"
	"github.com/writ/writ/internal/tools/bench/workload"
)

const (
	issuersFile = `issuers:
  - {name: cluster, url: "https://cluster.invalid", audience: writ, jwks_file: jwks.json}
  - name: customers
    url: https://login.invalid
    audience: app
    jwks_file: jwks.json
    users: {name_claim: email, claims: [tenant]}
`
	workloadSubject = "system:serviceaccount:support:tool"
	userName        = "user@example.com"
)

// tokens sets a Check with a workload's token and a user's, both seen before, beside the same Check with a key.
func (b *bench) tokens(ctx context.Context) error {
	dir, err := os.MkdirTemp(b.dir, "tokens")
	if err != nil {
		return err
	}
	bearer, user, err := writeIssuers(dir)
	if err != nil {
		return err
	}
	data, w := filepath.Join(dir, "data"), &writ{mandates: filepath.Join(dir, "mandates")}
	caller := identity.Principal{Name: "caller", Role: identity.Caller, Mandates: []string{mandateID}}
	if w.callerKey, err = identity.Add(data, caller); err != nil {
		return err
	}
	caller.Name, caller.Issuer, caller.Subject = "workload", "cluster", workloadSubject
	err = errors.Join(identity.AddWorkload(data, caller), w.publish(mandateID, workload.Mandate(mandateID, 2)))
	if err != nil {
		return err
	}
	server, err := b.start(ctx, b.writ, nil, func(addr string) []string {
		return []string{
			"serve", "--data", data, "--mandates", w.mandates, "--grpc-addr", addr, "--http-addr", "",
			"--issuers", filepath.Join(dir, "issuers.yaml"),
		}
	})
	if err != nil {
		return err
	}
	w.replicas = []*process{server}
	withKey := w.check(func(n int, a workload.Action) *writv1.CheckRequest {
		request := signed(n, a)
		request.Action.RequestedBy.OnBehalfOf = new(userName)
		return request
	})
	withTokens := withKey
	withTokens.key, withTokens.user = bearer, user
	plain, both := b.overGRPC("Check with a key", 2, 1, withKey), b.overGRPC("Check with two tokens", 2, 1, withTokens)
	if err := b.race(ctx, plain, both); err != nil {
		return err
	}
	heading("Tokens")
	fmt.Printf("The tokens are RS256, of %d and %d bytes.\n\n", len(bearer), len(user))
	serverTable([]*contender{plain, both})
	goals(atMost("A workload's and a user's token against a key", cpuRatio(both, plain), 1.2))
	return nil
}

// writeIssuers returns tokens of the size that Kubernetes and a login service give.
func writeIssuers(dir string) (bearer, user string, err error) {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return "", "", err
	}
	key := jose.JSONWebKey{Key: private, KeyID: rand.Text()}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil)
	if err != nil {
		return "", "", err
	}
	mint := func(claims map[string]any) (string, error) {
		now := time.Now()
		claims["iat"], claims["exp"], claims["jti"] = now.Unix(), now.Add(24*time.Hour).Unix(), rand.Text()
		return jwt.Signed(signer).Claims(claims).Serialize()
	}
	object := map[string]string{"name": "tool-6f7d9c5b8-x2x7q", "uid": "5e0c1f0a-8a54-4c1e-9d57-0b3f6c2a9e11"}
	bearer, bearerErr := mint(map[string]any{
		"iss": "https://cluster.invalid", "aud": []string{"writ"}, "sub": workloadSubject,
		"kubernetes.io": map[string]any{"namespace": "support", "node": object, "pod": object, "serviceaccount": object},
	})
	user, userErr := mint(map[string]any{
		"iss": "https://login.invalid", "aud": "app", "sub": object["uid"],
		"email": userName, "email_verified": true, "tenant": "acme", "scope": "openid email profile",
	})
	keys, err := json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
	return bearer, user, errors.Join(bearerErr, userErr, err,
		folder.Replace(filepath.Join(dir, "jwks.json"), keys),
		folder.Replace(filepath.Join(dir, "issuers.yaml"), []byte(issuersFile)))
}
