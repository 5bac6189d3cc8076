package credential

import (
	"strings"
	"testing"

	"github.com/writ/writ/internal/document/canonjson"
)

// Keys are put together here so that no scanner takes this file for a leak.
const random = "q7Zk2LmP9xWv4RtY8bNc3HdF6jSa1GeU5oKi0TzXwQ4"

var secrets = map[string]string{
	"-----BEGIN " + "PRIVATE KEY-----\nnot a real key":                 "a private key",
	`{"k":"-----BEGIN ` + `RSA PRIVATE KEY-----\nMIIE` + random + `"}`: "a private key",
	`"-----BEGIN ` + "EC PRIVATE KEY-----\\n\" +\n\t\"" + random:       "a private key",
	"-----BEGIN " + "PGP PRIVATE KEY BLOCK-----\r\n\r\n" + random:      "a private key",
	"t=eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + random:            "a JSON Web Token",
	"Authorization: Bearer " + random:                                  bearerToken,
	"bearer 3f2b8c1e-9a4d-4e7b-b6a1-0c5d8e2f7a93":                      bearerToken,
	"Bearer abcdefghijklmnop12345":                                     bearerToken,
	"Basic YXBwOmh1bnRlcjI=":                                           basicLogin,
	"postgres://app:not-a-real-one@db.example/app":                     "a URL with a password",
	"redis://:p%40ss@w0rd@cache:6379":                                  "a URL with a password",
	"id=AKIA" + "Q7ZK2LMP4XWV4RTY":                                     awsKey,
	"ASIA" + "Q7ZK2LMP4XWV4RTY,":                                       awsKey,
	"${T:-ghp_" + random[:36] + "}":                                    gitHubToken,
	`one\ngithub_pat_` + random:                                        gitHubToken,
	"xoxb" + "-1234567890-" + random:                                   slackToken,
	"?key=AIza" + random[:35] + "&":                                    googleKey,
	"鍵はsk-proj-" + random:                                              "an API key",
	"writ_" + random:                                                   "a Writ API key",
}

var ordinary = []string{
	"", "Use basic authentication or bearer authorization.", `password = os.environ["DB_PASSWORD"]`,
	`if strings.HasPrefix(s, "-----BEGIN PRIVATE KEY-----") {`, `["-----BEGIN RSA PRIVATE KEY-----", "other"]`,
	"-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----", `-----BEGIN PRIVATE KEY-----\nMIIE...`,
	"-----BEGIN PRIVATE KEY-----\n${KEY}", "-----BEGIN PUBLIC KEY-----\n" + random, "-----BEGIN CERTIFICATE-----\n" + random,
	"Bearer ${TOKEN}", "Bearer <token>", "Bearer YOUR_ACCESS_TOKEN_HERE", "Bearer someVeryLongTokenVariableName",
	"bearer authentication/oauth2-rfc6750", "Bearer eyJhbGciOi...", "Basic internationalization", "basic Base64Encoding",
	"postgres://app:${PASSWORD}@db/app", "postgres://app:$PASSWORD@db", "https://user:password@host/", "ftp://%s:%s@%s",
	"https://me:<password>@host", "https://me:{{ pw }}@host", "https://me:****@host", "mysql://root:DB_ADMIN@db",
	"postgres://postgres:postgres@localhost", "ssh://git@host:22/repo", "https://host:8080/@me", "http://host:80,me@mail.example",
	"https://host?to=a:b@c", "AKIAIOSFODNN7EXAMPLE", "ASIAPACIFICMARKETING", "ghp_" + strings.Repeat("x", 36),
	"task-" + random, "my-sk-" + random, "sk-learn-is-a-library-for-python3", "sk-...", "xoxb-your-token", "xoxo-and-more-from-us",
	"writ_decisions_refused_by_unsafe_target_in_total", "eyJhbGciOiJIUzI1NiJ9",
}

func TestShapes(t *testing.T) {
	for text, want := range secrets {
		if what, found := InText("see " + text); !found || what != want {
			t.Errorf("%q: got %q, want %q", text, what, want)
		}
	}
	for _, text := range ordinary {
		if what, found := InText(text); found {
			t.Errorf("%q was taken for %s", text, what)
		}
	}
}

func under(name string, v canonjson.Value) canonjson.Value {
	return canonjson.Map(canonjson.Field(name, v))
}

func TestNames(t *testing.T) {
	for want, names := range map[bool]string{
		true: "token Token TOKEN _token password adminPassword DB_PASSWORD DBPassword s3Secret db.passwd passphrase client-secret " +
			"credential credentials Proxy-Authorization Set-Cookie X-Api-Key APIKey apiKEY apikey aws_secret_access_key " +
			"privateKey secret_key accessToken refresh_token auth-token session.token BearerToken",
		false: "_ author assignee max_tokens page_token tokens key public_key sort_key password_hint secretary secret_name monkey",
	} {
		for name := range strings.FieldsSeq(names) {
			if _, _, found := FindParameter(under(name, canonjson.Text("v"))); found != want {
				t.Errorf("%s: got %v", name, found)
			}
		}
	}
	for _, v := range []canonjson.Value{canonjson.Text(""), canonjson.Int(1), canonjson.Boolean(true), {}, canonjson.Map()} {
		if _, _, found := FindParameter(under("password", v)); found {
			t.Errorf("%v was taken for a password", v)
		}
	}
}

func TestPathsNameThePlaceAndNeverTheSecret(t *testing.T) {
	secret := "writ_" + random
	for want, v := range map[string]canonjson.Value{
		"":                                   canonjson.Text(secret),
		"a[1].b":                             under("a", canonjson.List(canonjson.Int(1), under("b", canonjson.Text(secret)))),
		"a.(hidden)":                         under("a", under(secret, canonjson.Int(1))),
		`"a\x1b b"[0]`:                       under("a\x1b b", canonjson.Texts([]string{secret})),
		`"` + strings.Repeat("é", 24) + `…"`: under(strings.Repeat("é", 1000), canonjson.Text(secret)),
	} {
		if path, _, found := Find(v); !found || path != want {
			t.Errorf("got %q, %v; want %q", path, found, want)
		}
	}
	if path, _, _ := FindParameter(under(secret, under("password", canonjson.Text("v")))); path != "(hidden).password" {
		t.Errorf("got %q", path)
	}
}

func TestACleanDocumentCostsNoAllocation(t *testing.T) {
	v := under("someName", canonjson.Texts(ordinary))
	if n := testing.AllocsPerRun(10, func() { Find(v); FindParameter(v) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// FuzzFind holds that no text around a secret hides it, or brings it into a path.
func FuzzFind(f *testing.F) {
	for text := range secrets {
		f.Add(text)
	}
	for _, text := range ordinary {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		FindParameter(under(text, canonjson.Text("v")))
		_, secret := InText(text)
		path, _, found := Find(under(text, canonjson.Text(text+" writ_"+random+" "+text)))
		if !found || secret && path != "(hidden)" || len(path) > 250 {
			t.Fatalf("got %q, %v", path, found)
		}
	})
}

// BenchmarkInText compares a megabyte of prose with texts that keep starting a shape.
func BenchmarkInText(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": "The quick brown fox jumps over the lazy dog. ", "sk": "sk-", "jwt": "eyJaaaaaaaaaa-", "url": "://a:b",
		"bearer": "Bearer ", "basic": "Basic ", "pem": "-----BEGIN PRIVATE KEY----- ",
	} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				InText(text)
			}
		})
	}
}
