package postgres

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"
)

// accepted has each option of libpq 18 that Writ takes, but for those that name files or the server.
var accepted = []string{
	"application_name=x", "channel_binding=prefer", "client_encoding=auto", "connect_timeout=30",
	"fallback_application_name=x", "gssdelegation=1", "gssencmode=disable", "gssencmode=prefer", "gsslib=gssapi",
	"hostaddr=127.0.0.1", "keepalives=0", "keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=5",
	"krbsrvname=postgres", "load_balance_hosts=random", "min_protocol_version=3.0&max_protocol_version=latest",
	"options=-c%20work_mem%3D8MB", "replication=false", "require_auth=scram-sha-256", "requiressl=0",
	"ssl_min_protocol_version=TLSv1&ssl_max_protocol_version=TLSv1.3", "sslcertmode=disable", "sslcompression=1",
	"sslcrl=", "sslkeylogfile=keys", "sslnegotiation=postgres", "sslpassword=x", "sslsni=0",
	"target_session_attrs=read-write", "tcp_user_timeout=5000", "",
}

func TestAnOptionThatCannotBeHonouredIsRefusedByName(t *testing.T) {
	for _, option := range []string{
		"gssencmode=require", "gssencmode=hunter2", "sslcrl=hunter2", "sslcrldir=hunter2", "requirepeer=hunter2",
		"requiressl=1", "replication=database", "oauth_issuer=hunter2", "oauth_client_id=hunter2",
		"oauth_scope=hunter2", "oauth_client_secret=hunter2", "scram_client_key=hunter2", "scram_server_key=hunter2",
		"keepalives=hunter2", "keepalives_idle=5s", "hostaddr=hunter2", "hostaddr=127.0.0.1,127.0.0.2",
		"ssl_min_protocol_version=hunter2", "ssl_max_protocol_version=TLSv1.1", "sslmode=hunter2",
		"channel_binding=hunter2", "require_auth=hunter2", "connect_timeout=hunter2", "target_session_attrs=hunter2",
		"sslcertmode=hunter2", "min_protocol_version=hunter2",
	} {
		t.Run(option, func(t *testing.T) {
			name, value, _ := strings.Cut(option, "=")
			refused := func(address string) {
				_, err := parse(address)
				said := fmt.Sprint(err)
				if !strings.Contains(said, "option "+name+" ") || strings.Contains(said, "hunter2") {
					t.Errorf("%s: got %v", address, err)
				}
			}
			refused("postgres://u:hunter2@db/writ?" + option)
			if variable := variables[name]; variable != "" {
				t.Setenv(variable, value)
				refused("postgres://u:hunter2@db/writ")
			}
		})
	}
}

func TestHostaddrKeepsTLSAndTheNameToVerify(t *testing.T) {
	for address, want := range map[string]string{
		"db/writ?hostaddr=127.0.0.1":                "db 127.0.0.1 5432;",
		"db:1,db:2/writ?hostaddr=127.0.0.1,::1":     "db 127.0.0.1 1;db ::1 2;",
		"one,two/writ?hostaddr=,::1":                "one  5432;two ::1 5432;",
		"/writ?hostaddr=127.0.0.1,::1&port=1,2":     "127.0.0.1 127.0.0.1 1;::1 ::1 2;",
		"/writ?hostaddr=127.0.0.1&host=/run/socket": "127.0.0.1 127.0.0.1 5432;",
	} {
		const strict = "&sslmode=verify-full&ssl_min_protocol_version=TLSv1.3"
		config, hosts, err := readURL("postgres://u@" + address + strict)
		if err != nil {
			t.Fatal(address, err)
		}
		var got string
		for _, h := range hosts {
			attempt := attempts(&config.Config)[h.from]
			got += fmt.Sprintf("%s %s %d;", attempt.TLSConfig.ServerName, h.address, attempt.Port)
			if attempt.TLSConfig.InsecureSkipVerify || attempt.TLSConfig.MinVersion != tls.VersionTLS13 {
				t.Errorf("%s: TLS is weaker than was asked", address)
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func FuzzURL(f *testing.F) {
	for _, option := range accepted {
		f.Add("db/writ?" + option)
	}
	f.Add("a:1,a:2,/writ?hostaddr=::1,,127.0.0.1&sslmode=allow")
	f.Fuzz(func(t *testing.T, rest string) {
		_, err := parse("postgres://u:hunter2@" + rest)
		if !strings.Contains(rest, "hunter2") && strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Error(err)
		}
	})
}
