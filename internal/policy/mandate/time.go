package mandate

import (
	"regexp"
	"strings"
	"time"
)

// rfc3339 is stricter than time.Parse, which takes a one-digit hour, a comma and an offset of 24:60.
var rfc3339 = regexp.MustCompile(`^(\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:)(\d\d)((?:\.\d+)?(?:[Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d))$`)

// parseTime reads an RFC 3339 time. A leap second is taken as the start of the next minute.
func parseTime(text string) (time.Time, bool) {
	parts := rfc3339.FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, false
	}
	seconds, leap := parts[2], time.Duration(0)
	if seconds == "60" {
		seconds, leap = "59", time.Second
	}
	t, err := time.ParseInLocation(time.RFC3339, strings.ToUpper(parts[1]+seconds+parts[3]), time.UTC)
	return t.Add(leap), err == nil
}
