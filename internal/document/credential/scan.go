package credential

import (
	"math/bits"
	"strings"
)

// shape is one form of secret: a fixed prefix, and a test of the text that follows it.
type shape struct {
	prefix  string
	what    string
	follows func(rest string) bool
}

const (
	awsKey      = "an AWS access key"
	gitHubToken = "a GitHub token"
	slackToken  = "a Slack token"
	googleKey   = "a Google key"
	bearerToken = "a bearer token"
	basicLogin  = "a Basic user name and password"
)

var shapes = [...]shape{
	{"-----BEGIN ", "a private key", privateKey},
	{"://", "a URL with a password", urlPassword},
	{"eyJ", "a JSON Web Token", webToken},
	{"Bearer ", bearerToken, bearer},
	{"bearer ", bearerToken, bearer},
	{"BEARER ", bearerToken, bearer},
	{"Basic ", basicLogin, basic},
	{"basic ", basicLogin, basic},
	{"BASIC ", basicLogin, basic},
	{"AKIA", awsKey, awsID},
	{"ASIA", awsKey, temporaryAWSID},
	{"ghp_", gitHubToken, key(alnum, 36, 255)},
	{"gho_", gitHubToken, key(alnum, 36, 255)},
	{"ghu_", gitHubToken, key(alnum, 36, 255)},
	{"ghs_", gitHubToken, key(alnum, 36, 255)},
	{"ghr_", gitHubToken, key(alnum, 36, 255)},
	{"github_pat_", gitHubToken, randomKey},
	{"xox", slackToken, slack},
	{"xapp-", slackToken, randomKey},
	{"AIza", googleKey, key(urlSafe, 35, 35)},
	{"GOCSPX-", googleKey, randomKey},
	{"ya29.", googleKey, randomKey},
	{"sk-", "an API key", randomKey},
	{"writ_", "a Writ API key", writKey},
}

// openings[n][b] has a bit for each shape whose prefix has b at offset n. Three bytes rule out
// nearly every place in ordinary text, with one predictable branch.
var openings = func() (table [3][256]uint32) {
	for i, s := range shapes {
		for n := range table {
			table[n][s.prefix[n]] |= 1 << i
		}
	}
	return table
}()

// InText looks for the shape of a secret in text, and says what it found.
func InText(text string) (what string, found bool) {
	if _, s := next(text, 0); s != nil {
		return s.what, true
	}
	return "", false
}

// next returns the first secret that begins at or after from, or a nil shape.
func next(text string, from int) (int, *shape) {
	for i := from; i+2 < len(text); i++ {
		candidates := openings[0][text[i]] & openings[1][text[i+1]] & openings[2][text[i+2]]
		for ; candidates != 0; candidates &= candidates - 1 {
			s := &shapes[bits.TrailingZeros32(candidates)]
			rest, ok := strings.CutPrefix(text[i:], s.prefix)
			if ok && (!is(text[i], letter) || endsWord(text[:i])) && s.follows(rest) {
				return i, s
			}
		}
	}
	return 0, nil
}

// endsWord reports whether a new word may start after before. Dashes join words, which keeps
// the scan linear: a long run of key characters is only tested from its start.
func endsWord(before string) bool {
	before = strings.TrimSuffix(before, "-") // as in a diff, or ${KEY:-default}
	return before == "" || !is(before[len(before)-1], urlSafe) ||
		strings.HasSuffix(before, `\n`) || strings.HasSuffix(before, `\t`)
}
