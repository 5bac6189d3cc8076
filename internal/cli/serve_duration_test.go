package cli

import (
	"strings"
	"testing"
	"time"
)

func TestDurationsWithDays(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"90d": 90 * day, "2160h": 90 * day, "1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour, "0": 0, "106751d": 106751 * day,
	} {
		var d duration
		if err := d.UnmarshalText([]byte(text)); err != nil || time.Duration(d) != want {
			t.Errorf("%s: got %v, %v", text, time.Duration(d), err)
		}
	}
	for _, text := range []string{"", "90", "d", "90 days", "90D", "3mo", "1w", "-1d", "1d-1h", "1d1", "1..d", "106751d24h", "213504d"} {
		if err := new(duration).UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), "such as 90d") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzDuration(f *testing.F) {
	f.Add("1d12h")
	f.Add("-1.5h")
	f.Fuzz(func(t *testing.T, text string) {
		var d duration
		err := d.UnmarshalText([]byte(text))
		if want, goErr := time.ParseDuration(text); goErr == nil && (err != nil || time.Duration(d) != want) || goErr != nil && d < 0 {
			t.Errorf("%q: got %v, %v", text, time.Duration(d), err)
		}
	})
}
