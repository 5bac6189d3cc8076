package postgres

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var errURL = errors.New("the store's URL cannot be read, and is not shown since it may hold a password: write " +
	"postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, " +
	"with any @ / ? # & = % or space in a part percent-encoded")

// readURL gives libpq's options their meaning. pgx knows some, and would send the rest to the server as
// settings. No error quotes a value.
func readURL(address string) (*pgx.ConnConfig, []host, error) {
	// Such a mark in a password would make the rest of it a host or a database, which errors name.
	_, rest, _ := strings.Cut(address, "://")
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return nil, nil, errURL
	}
	config, hosts, err := readHosts(address)
	if err != nil {
		return nil, nil, err
	}
	given := options(config.RuntimeParams)
	given["application_name"] = cmp.Or(given["application_name"], given["fallback_application_name"], "writ")
	err = errors.Join(given.refuseUnsupported(), given.limitTLS(&config.Config), given.keepAlive(&config.Config))
	for _, name := range needless {
		delete(given, name)
	}
	return config, hosts, err
}

// pgxOption finds an option in an error of pgx's.
var pgxOption = regexp.MustCompile(`\b(sslmode|sslcertmode|sslcert|sslkey|sslpassword|connect_timeout|` +
	`channel_binding|require_auth|target_session_attrs|m(in|ax)_protocol_version|service)\b`)

// readByPgx drops pgx's own errors, which quote the URL and hide a password only where they recognise it.
func readByPgx(address string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(address)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("a file that the store's URL names: %w", file)
	} else if refusal, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		refusal.ConnString = ""
		if name := pgxOption.FindString(refusal.Error()); name != "" {
			return nil, badOption(name, "is not valid")
		}
	}
	if err != nil {
		return nil, errURL
	}
	return config, nil
}

// readHosts pairs each host with its hostaddr, which says where to connect while the name is still the one
// that a certificate must have.
func readHosts(address string) (*pgx.ConnConfig, []host, error) {
	// The ports may be as many as hostaddr has entries, and pgx counts them against the hosts.
	draft, err := readByPgx(withOption(address, "port", "5432"))
	if err != nil {
		return nil, nil, err
	}
	hosts := hostsOf(&draft.Config)
	addresses := make([]string, len(hosts))
	if list := options(draft.RuntimeParams).take("hostaddr"); list != "" {
		addresses = strings.Split(list, ",")
		if len(hosts) == 1 && hosts[0].isSocket() { // as it is when the URL has no host
			hosts = slices.Repeat(hosts, len(addresses))
		}
		if len(addresses) != len(hosts) {
			return nil, nil, badOption("hostaddr", "must have one entry for each host")
		}
		var names []string
		for i, h := range hosts {
			if _, err := netip.ParseAddr(addresses[i]); err != nil && addresses[i] != "" {
				return nil, nil, badOption("hostaddr", "must hold IP addresses")
			}
			if h.isSocket() { // for which pgx would set up no TLS
				h.name = cmp.Or(addresses[i], h.name)
			}
			names = append(names, h.name)
		}
		address = withOption(address, "host", strings.Join(names, ","))
	}
	config, err := readByPgx(address)
	if err != nil {
		return nil, nil, err
	}
	delete(config.RuntimeParams, "hostaddr")
	hosts = hostsOf(&config.Config)
	for i := range hosts {
		hosts[i].address = addresses[i]
	}
	return config, hosts, nil
}

// withOption adds an option, which overrides what the URL says of it.
func withOption(address, name, value string) string {
	separator := "&"
	if !strings.Contains(address, "?") {
		separator = "?"
	} else if strings.HasSuffix(address, "&") || strings.Index(address, "?") == len(address)-1 {
		separator = ""
	}
	return address + separator + name + "=" + strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

func badOption(name, fault string) error {
	if variable := variables[name]; variable != "" {
		name += " (or " + variable + ")"
	}
	return fmt.Errorf("the store's option %s %s", name, fault)
}

// options are those that pgx did not know. What is left of them goes to the server, which refuses by name
// any that is not one of its settings.
type options map[string]string

// variables are those of libpq's that pgx does not read, and that matter.
var variables = map[string]string{
	"hostaddr": "PGHOSTADDR", "gssencmode": "PGGSSENCMODE", "requirepeer": "PGREQUIREPEER",
	"requiressl": "PGREQUIRESSL", "sslcrl": "PGSSLCRL", "sslcrldir": "PGSSLCRLDIR",
	"ssl_min_protocol_version": "PGSSLMINPROTOCOLVERSION", "ssl_max_protocol_version": "PGSSLMAXPROTOCOLVERSION",
}

// needless options protect nothing, or ask for what Writ decides itself.
var needless = []string{
	"client_encoding", "fallback_application_name", "gssdelegation", "gsslib", "load_balance_hosts",
	"sslcompression", "sslkeylogfile", "tcp_user_timeout",
	"authtype", "tty", // which libpq itself came to ignore
}

var unsupported = []struct {
	names []string
	// harmless values ask for nothing.
	harmless []string
	why      string
}{
	{[]string{"gssencmode"}, []string{"disable", "prefer"}, "Writ has no GSSAPI encryption; use sslmode=verify-full"},
	{[]string{"sslcrl", "sslcrldir"}, nil, "Writ does not check revocation lists"},
	{[]string{"requirepeer"}, nil, "Writ does not check who owns a socket"},
	{[]string{"replication"}, []string{"0", "false", "off", "no"}, "Writ needs an ordinary connection"},
	{
		[]string{
			"oauth_issuer", "oauth_client_id", "oauth_client_secret", "oauth_scope",
			"scram_client_key", "scram_server_key",
		},
		nil, "Writ signs in with a password or a client certificate",
	},
}

func (o options) take(name string) string {
	value, given := o[name]
	delete(o, name)
	if variable := variables[name]; !given && variable != "" {
		return os.Getenv(variable)
	}
	return value
}

func (o options) refuseUnsupported() (err error) {
	for _, group := range unsupported {
		for _, name := range group.names {
			if value := o.take(name); value != "" && !slices.Contains(group.harmless, value) {
				err = errors.Join(err, badOption(name, "is not supported: "+group.why))
			}
		}
	}
	return err
}

func (o options) limitTLS(config *pgconn.Config) error {
	versions := map[string]uint16{
		"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11,
		"tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
	}
	oldest, known := versions[strings.ToLower(o.take("ssl_min_protocol_version"))]
	if !known {
		return badOption("ssl_min_protocol_version", "must be TLSv1.2 or TLSv1.3")
	}
	oldest = max(oldest, tls.VersionTLS12)
	newest, known := versions[strings.ToLower(o.take("ssl_max_protocol_version"))]
	if !known || newest != 0 && newest < oldest {
		return badOption("ssl_max_protocol_version", "must be TLSv1.2 or TLSv1.3, and not below the minimum")
	}
	required := cmp.Or(o.take("requiressl"), "0") != "0"
	for _, attempt := range attempts(config) {
		if attempt.TLSConfig != nil {
			attempt.TLSConfig.MinVersion, attempt.TLSConfig.MaxVersion = oldest, newest
		} else if required && !(host{name: attempt.Host}).isSocket() {
			return badOption("requiressl", "is not supported: use sslmode=verify-full, or sslmode=require")
		}
	}
	return nil
}

func (o options) keepAlive(config *pgconn.Config) (err error) {
	number := func(name, otherwise string) int {
		n, fault := strconv.ParseInt(cmp.Or(o.take(name), otherwise), 10, 32)
		if fault != nil {
			err = errors.Join(err, badOption(name, "must be a whole number"))
		}
		return max(int(n), 0)
	}
	// A negative KeepAlive leaves the choice to Enable. A zero in the others is Go's default.
	dialer := net.Dialer{KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   number("keepalives", "1") != 0,
		Idle:     time.Duration(number("keepalives_idle", "0")) * time.Second,
		Interval: time.Duration(number("keepalives_interval", "0")) * time.Second,
		Count:    number("keepalives_count", "0"),
	}}
	config.DialFunc = dialer.DialContext
	return err
}
