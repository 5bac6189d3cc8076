package cli

import (
	"strings"
	"testing"
	"time"
)

// aTuesday is half past midnight, when the day in UTC is still Monday.
var aTuesday = time.Date(2026, 3, 31, 0, 30, 0, 0, time.FixedZone("CEST", 2*3600))

func TestTimesAsPeopleTypeThem(t *testing.T) {
	for want, texts := range map[string][]string{
		"03-30 00:30 03-30 00:30": {"24h", "1d", "-24h", "a day ago", "last 24 hours", "yesterday at 12:30 AM"},
		"03-24 00:30 03-24 00:30": {"7d", "1w", "7 days", "past 7 days"},
		"02-28 00:30 02-28 00:30": {"1 month ago", "1mo"},
		"03-31 00:00 04-01 00:00": {"today", "Tuesday", "tue", "31 March", "31/3"},
		"03-30 00:00 03-31 00:00": {"yesterday", " Yesterday\r\n", "monday", "last Monday"},
		"03-24 00:00 03-25 00:00": {"last tuesday"},
		"03-29 02:00 03-30 02:00": {"yesterday UTC"},
		"03-23 00:00 03-30 00:00": {"last week"},
		"03-30 00:00 04-06 00:00": {"this week"},
		"02-01 00:00 03-01 00:00": {"last month", "february", "Feb 2026", "2026-02"},
		"01-01 00:00 01-01 00:00": {"2026", "this year"},
		"02-13 00:00 02-14 00:00": {
			"2026-02-13", "2026/2/13", "20260213", "13 Feb 2026", "February 13th, 2026", "13th of feb", "13-Feb-2026",
			"13/02/2026", "02/13/2026", "13.2.2026", "２０２６－０２－１３", "Fri, 13 Feb 2026", "Friday, February 13, 2026",
			"friday 13th feb",
		},
		"02-02 00:00 02-03 00:00": {"02/02/2026"},
		"02-13 15:00 02-13 15:00": {
			"2026-02-13T13:00:00Z", "2026-02-13T08:00:00.000-05:00", "2026-02-13 18:30+0530", "2026-02-13 15:00",
			"13 Feb 3pm", "2026-02-13 13:00 UTC", "Fri 13 Feb 2026 13:00:00 GMT", "2026-02-13 15:00:00 CEST",
		},
		"03-30 12:00 03-30 12:00": {"yesterday at noon"},
		"03-31 00:00 03-31 00:00": {"midnight"},
	} {
		for _, text := range texts {
			p, err := readPeriod(text, aTuesday)
			const layout = "01-02 15:04"
			got := p.since.In(aTuesday.Location()).Format(layout) + " " + p.until.In(aTuesday.Location()).Format(layout)
			if err != nil || got != want || p.since.Year() != 2026 {
				t.Errorf("%q gave %s, %v; want %s", text, p, err, want)
			}
		}
	}
	if p, err := readPeriod("1 Dec", aTuesday); err != nil || p.since.Year() != 2025 {
		t.Errorf("a day that is still to come this year gave %s, %v", p, err)
	}
}

func TestAPrintedTimeReadsBack(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for hour := range 4 { // the clocks go back in the midst of them
		at := time.Date(2025, 10, 25, 23+hour, 30, 0, 0, time.UTC).In(berlin)
		for _, layout := range []string{momentLayout, "2006-01-02 15:04:05 MST"} {
			if p, err := readPeriod(at.Format(layout), aTuesday.In(berlin)); err != nil || !p.since.Equal(at) {
				t.Errorf("%s gave %s, %v", at.Format(layout), p, err)
			}
		}
	}
}

func TestAnUnclearTimeIsNamed(t *testing.T) {
	for flags, want := range map[periodFlags]string{
		{Since: "01/02/2026"}:                  "ambiguous: write 2026-02-01 for 1 February, or 2026-01-02 for 2 January",
		{Until: "1.2"}:                         `--until "1.2" is ambiguous`,
		{Since: "13/02/26"}:                    "may be the year",
		{Since: "2026-02-30"}:                  "is not a time",
		{Since: "7"}:                           "is not a time",
		{Since: "last month 9am"}:              "is not a time",
		{Since: "2026-02-13 09:00 IST"}:        "is not in CEST",
		{Since: "Monday 13 Feb 2026"}:          "13 February 2026 is a Friday",
		{Since: "2027"}:                        "in the future",
		{Since: "1066"}:                        "between the years",
		{Since: "today", Until: "last monday"}: "--until comes before --since",
	} {
		if _, err := flags.period(aTuesday); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v; want %s", flags, err, want)
		}
	}
}

func FuzzReadPeriod(f *testing.F) {
	for _, text := range []string{"24h", "last month", "1/13/2026 9pm", "2026-02-13T08:00:00-05:00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := readPeriod(text, aTuesday)
		if err != nil {
			return
		}
		again, err := readPeriod(p.since.UTC().Format(time.RFC3339Nano), aTuesday)
		if p.until.Before(p.since) || !again.since.Equal(p.since) && err == nil {
			t.Errorf("%q gave %s, whose start reads back as %s", text, p, again)
		}
	})
}
