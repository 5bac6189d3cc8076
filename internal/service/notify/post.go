package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/writ/writ/internal/platform/version"
)

const (
	postWithin    = 15 * time.Second
	maxReplyBytes = 64 << 10
	firstDelay    = time.Second
	// maxDelay bounds both the back-off and a receiver's Retry-After.
	maxDelay = 5 * time.Minute
	// minSecretPart is the length from which a part of a URL may be its secret, and not a word such as "hooks".
	minSecretPart = 8
)

// newTransport is used without an http.Client, which is what would follow redirects.
func newTransport() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxResponseHeaderBytes: maxReplyBytes,
		DisableKeepAlives: true, DisableCompression: true, TLSHandshakeTimeout: postWithin,
	}
}

// post makes one attempt. Its error is safe to log. wait is how long the receiver asks to be left alone.
func (d *Destination) post(ctx context.Context, via http.RoundTripper, id string, body []byte) (wait time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, postWithin)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.url.String(), bytes.NewReader(body))
	if err != nil {
		return 0, withoutAddress(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "writ/"+version.String())
	if d.signer != nil {
		now := time.Now()
		signature, err := d.signer.Sign(id, now, body)
		if err != nil {
			return 0, err
		}
		req.Header.Set(standardwebhooks.HeaderWebhookID, id)
		req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
		req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	resp, err := via.RoundTrip(req)
	if err != nil {
		return 0, withoutAddress(err)
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes)) // the status alone decides
	if resp.StatusCode/100 == 2 {
		return 0, nil
	}
	err = fmt.Errorf("the receiver answered with status %d", resp.StatusCode)
	if reason := d.reason(reply); reason != "" {
		err = fmt.Errorf("%w: %s", err, reason)
	}
	return retryAfter(resp.Header.Get("Retry-After"), time.Now()), err
}

var reasonPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][a-z_]{2,59}\b`) })

// reason returns the code with which Slack explains an error, such as channel_is_archived, or else "". No more of a
// reply is safe to log, since a gateway's page may quote the URL or the message.
func (d *Destination) reason(reply []byte) string {
	if !d.slack {
		return ""
	}
	var wrapped struct{ Error string }
	if json.Unmarshal(reply, &wrapped) == nil {
		reply = []byte(wrapped.Error)
	}
	code := string(reasonPattern().Find(bytes.TrimSpace(reply)))
	address := strings.ToLower(d.url.String() + " " + d.url.Path)
	parts := strings.FieldsFunc(address, func(r rune) bool { return strings.ContainsRune(" /?&=.", r) })
	quotes := func(part string) bool { return len(part) >= minSecretPart && strings.Contains(code, part) }
	if strings.Contains(address, code) || slices.ContainsFunc(parts, quotes) {
		return ""
	}
	return code
}

// withoutAddress says why an exchange failed, in our own words. The library's errors quote the URL,
// its host or the receiver's reply.
func withoutAddress(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the host's name could not be resolved")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the receiver's certificate is untrusted, expired or for another name")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	if cause, ok := errors.AsType[net.Error](err); ok && cause.Timeout() {
		return errors.New("the receiver did not answer in time")
	}
	if errors.Is(err, context.Canceled) {
		return errors.New("the server is stopping")
	}
	return errors.New("the connection broke, or the receiver did not speak the URL's protocol")
}

// retryAfter reads seconds or a date. Anything else is no wait.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxDelay)
	}
	if at, err := http.ParseTime(header); err == nil {
		return min(max(at.Sub(now), 0), maxDelay)
	}
	return 0
}

// backOff is the delay after that many failed attempts: between half and all of a doubling step.
func backOff(attempts int) time.Duration {
	step := min(firstDelay<<min(attempts-1, 20), maxDelay)
	return step/2 + rand.N(step/2)
}
