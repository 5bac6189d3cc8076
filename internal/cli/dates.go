package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// periodFlags bound a search in time.
type periodFlags struct {
	Since string `env:"-" placeholder:"WHEN" help:"From the start of this: 24h, 7d, yesterday, monday, 'last month', 2026-12-01, '1 Dec 2026 09:00'. In your time zone, unless it ends in UTC or an offset."`
	Until string `env:"-" placeholder:"WHEN" help:"To the end of this, in the same forms. A day or a month counts whole."`
}

// period is the times from since up to, but not including, until. Either is zero if there is no such bound.
type period struct{ since, until time.Time }

// period reads the flags in now's time zone.
func (f periodFlags) period(now time.Time) (p period, _ error) {
	if f.Since != "" {
		named, err := readPeriod(f.Since, now)
		if err != nil {
			return p, fmt.Errorf("--since %q %w", shorten(f.Since), err)
		}
		if p.since = named.since; p.since.After(now) {
			return p, fmt.Errorf("--since %q is in the future: it is now %s", f.Since, now.Format(momentLayout))
		}
	}
	if f.Until != "" {
		named, err := readPeriod(f.Until, now)
		if err != nil {
			return p, fmt.Errorf("--until %q %w", shorten(f.Until), err)
		}
		if p.until = named.until; !p.until.After(p.since) {
			return p, fmt.Errorf("--until comes before --since: that is %s", p)
		}
	}
	return p, nil
}

const momentLayout = "Mon 2 Jan 2006 15:04:05 MST"

// String says how the flags were read, with the zone, for a note beside the answer.
func (p period) String() string {
	switch since, until := p.since.Format(momentLayout), p.until.Format(momentLayout); {
	case p.since.IsZero() && p.until.IsZero():
		return "at any time"
	case p.until.IsZero():
		return "since " + since
	case p.since.IsZero():
		return "before " + until
	default:
		return "from " + since + " to " + until
	}
}

var errNoDate = errors.New("is not a time that Writ can read: " +
	"try 24h, 7d, yesterday, monday, last month, 2026-12-01, 1 Dec 2026 or 2026-12-01T09:00:00Z")

// readPeriod gives the stretch of time that the text names. For a moment, both ends are the same.
// An error reads on from the text.
func readPeriod(text string, now time.Time) (period, error) {
	if len(text) > 200 {
		return period{}, errNoDate
	}
	text = strings.NewReplacer(",", " ", "\ufeff", "", "\u200e", "", "\u2010", "-", "\u2013", "-").Replace(text)
	text = strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(text))), " ")
	p, err := readWords(text, now)
	if err == nil && (p.since.Year() < 1970 || p.until.Year() > 9999) {
		return p, errors.New("is not between the years 1970 and 9999")
	}
	return p, err
}

func readWords(text string, now time.Time) (period, error) {
	if at, ok := readAgo(text, now); ok {
		return period{at, at}, nil
	}
	if parts := match(`^(.*:\d\d(?:\.\d+)?) ?([+-](?:[01]\d|2[0-3])):?([0-5]\d)?$`, text); parts != nil {
		offset, _ := time.ParseDuration(parts[2] + "h0" + parts[3] + "m")
		text, now = parts[1], now.In(time.FixedZone("", int(offset.Seconds())))
	} else if parts := match(`^(.*?)(?: ?utc| ?gmt|z)$`, text); parts != nil {
		text, now = parts[1], now.UTC()
	}
	if parts := match(`^(.*(?::\d\d|[ap]m)) ([a-z]{3,5})$`, text); parts != nil {
		return readInZone(parts[1], parts[2], now)
	}
	text = strings.NewReplacer("midnight", "0:00", "noon", "12:00").Replace(text)
	parts := match(`^(?:(.*?)(?: at | |t))?(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?|\d\d? ?[ap]m)$`, text)
	if parts == nil {
		return readDays(text, now)
	}
	day, err := readDays(parts[1], now)
	if parts[1] == "" {
		day, err = readDays("today", now)
	}
	if err != nil {
		return day, err
	}
	clock, ok := parseAny(strings.ReplaceAll(parts[2], " ", ""), time.UTC, "15:04", "15:04:05", "3pm", "3:04pm", "3:04:05pm")
	if !ok || day.until.Sub(day.since) > 25*time.Hour {
		return day, errNoDate
	}
	y, m, d := day.since.Date()
	at := time.Date(y, m, d, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), now.Location())
	return period{at, at}, nil
}

// readInZone reads a moment as the tables print it. Only the local zone's names are known, since IST is three zones.
// The name also tells apart the two half past twos of the night when summer time ends.
func readInZone(text, name string, now time.Time) (period, error) {
	p, err := readWords(text, now)
	if err != nil {
		return p, err
	}
	for _, shift := range []time.Duration{0, -time.Hour, time.Hour} {
		at := p.since.Add(shift)
		if zone, _ := at.Zone(); strings.EqualFold(zone, name) && at.Hour() == p.since.Hour() {
			return period{at, at}, nil
		}
	}
	return p, fmt.Errorf("is not in %s, your time zone at that time: end it in UTC, or in an offset such as +05:30",
		p.since.Format("MST"))
}

// readAgo reads a length of time back from now: 24h, 1d12h, 2w, "3 days ago", "last 7 days".
func readAgo(text string, now time.Time) (time.Time, bool) {
	if text == "now" {
		return now, true
	}
	text = match(`^(?:last |past |-)?(.*?)(?: ago)?$`, text)[1]
	var length duration
	if text != "0" && length.UnmarshalText([]byte(text)) == nil && length >= 0 {
		return now.Add(-time.Duration(length)), true
	}
	parts := match(`^(\d{1,5} ?|an? )(sec|second|min|minute|hr|hour|day|w|week|mo|month|y|year)s?$`, text)
	if parts == nil {
		return now, false
	}
	n, err := strconv.Atoi(strings.TrimSpace(parts[1]))
	if err != nil {
		n = 1
	}
	switch unit := parts[2]; {
	case unit[0] == 'y':
		return monthsBefore(now, 12*n), true
	case strings.HasPrefix(unit, "mo"):
		return monthsBefore(now, n), true
	case unit[0] == 'w':
		return now.AddDate(0, 0, -7*n), true
	case unit[0] == 'd':
		return now.AddDate(0, 0, -n), true
	default:
		each, _ := time.ParseDuration("1" + unit[:1])
		return now.Add(-time.Duration(n) * each), true
	}
}

// monthsBefore stops at the end of a short month: a month before 31 March is 28 February.
func monthsBefore(now time.Time, n int) time.Time {
	then := now.AddDate(0, -n, 0)
	if then.Day() != now.Day() {
		return then.AddDate(0, 0, -then.Day())
	}
	return then
}

// readDays reads a day, a week, a month or a year. One that comes round again is the latest that has begun.
func readDays(text string, now time.Time) (period, error) {
	y, m, d := now.Date()
	whole := func(y int, m time.Month, d, months, days int) (period, error) {
		return period{dayStart(y, m, d, now.Location()), dayStart(y, m+time.Month(months), d+days, now.Location())}, nil
	}
	back := 0
	name := strings.TrimPrefix(text, "this ")
	if rest, ok := strings.CutPrefix(text, "last "); ok {
		name, back = rest, 1
	}
	daysSince := func(day time.Weekday) int { return (int(now.Weekday()-day)-back+14)%7 + back }
	switch {
	case text == "today":
		return whole(y, m, d, 0, 1)
	case text == "yesterday":
		return whole(y, m, d-1, 0, 1)
	case name == "week" && name != text:
		return whole(y, m, d-(int(now.Weekday())+6)%7-7*back, 0, 7)
	case name == "month" && name != text:
		return whole(y, m-time.Month(back), 1, 1, 0)
	case name == "year" && name != text:
		return whole(y-back, 1, 1, 12, 0)
	}
	word, date, _ := strings.Cut(name, " ")
	for day := range time.Weekday(7) {
		if len(word) < 3 || !strings.HasPrefix(strings.ToLower(day.String()), word) {
			continue
		}
		if date == "" {
			return whole(y, m, d-daysSince(day), 0, 1)
		}
		p, err := readDays(date, now)
		if err == nil && p.since.Weekday() != day {
			err = fmt.Errorf("names two days: %s is a %s", p.since.Format("2 January 2006"), p.since.Weekday())
		}
		return p, err
	}
	if parts := match(`^(\d\d?)[/.-](\d\d?)(?:[/.-](\d\d|\d{4}))?$`, text); parts != nil {
		return readNumbers(parts[1], parts[2], parts[3], now)
	}
	text = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b(?: of)?`).ReplaceAllString(text, "$1")
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" /.-", r) }), " ")
	text = regexp.MustCompile(`\bsept\b`).ReplaceAllString(text, "sep")
	days := []string{"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"}
	months := []string{"Jan 2006", "January 2006"}
	if t, ok := parseAny(text, time.UTC, append(days, "2006 1 2", "20060102")...); ok {
		return whole(t.Year(), t.Month(), t.Day(), 0, 1)
	}
	if t, ok := parseAny(text, time.UTC, append(months, "2006 1")...); ok {
		return whole(t.Year(), t.Month(), 1, 1, 0)
	}
	if t, ok := parseAny(text, time.UTC, "2006"); ok {
		return whole(t.Year(), 1, 1, 12, 0)
	}
	for year := y; year >= y-8; year-- { // as far as the last 29 February
		dated := fmt.Sprint(text, " ", year)
		if t, ok := parseAny(dated, now.Location(), days...); ok && !t.After(now) {
			return whole(year, t.Month(), t.Day(), 0, 1)
		}
		if t, ok := parseAny(dated, now.Location(), months...); ok && !t.After(now) {
			return whole(year, t.Month(), 1, 1, 0)
		}
	}
	return period{}, errNoDate
}

// readNumbers reads a date that begins with its day or its month, if only one of those can be meant.
func readNumbers(first, second, year string, now time.Time) (period, error) {
	if len(year) == 2 {
		return period{}, errors.New("is ambiguous, as any of its numbers may be the year: write it as in 2026-12-01")
	}
	read := func(day, month string) (period, error) {
		n, _ := strconv.Atoi(month)
		return readDays(strings.TrimSpace(day+" "+time.Month(n).String()+" "+year), now)
	}
	dayFirst, dayErr := read(first, second)
	monthFirst, monthErr := read(second, first)
	switch {
	case dayErr != nil:
		return monthFirst, monthErr
	case monthErr != nil || dayFirst.since.Equal(monthFirst.since):
		return dayFirst, dayErr
	}
	const both = "2006-01-02 for 2 January"
	return period{}, fmt.Errorf("is ambiguous: write %s, or %s", dayFirst.since.Format(both), monthFirst.since.Format(both))
}

// dayStart allows for the zones whose clocks skip midnight, where time.Date gives an hour of the day before.
func dayStart(y int, m time.Month, d int, zone *time.Location) time.Time {
	start := time.Date(y, m, d, 0, 0, 0, 0, zone)
	if start.Hour() == 23 {
		return start.Add(time.Hour)
	}
	return start
}

func parseAny(text string, zone *time.Location, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// match compiles when it is called, so that no other command pays for that at its start.
func match(pattern, text string) []string {
	return regexp.MustCompile(pattern).FindStringSubmatch(text)
}
