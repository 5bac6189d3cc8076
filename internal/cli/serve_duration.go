package cli

import (
	"fmt"
	"math"
	"regexp"
	"time"
)

// duration is a flag's length of time: Go's form, which may begin with days of 24 hours, as in 1d12h.
type duration time.Duration

// UnmarshalText says what would work, since Go's own error names no unit.
func (d *duration) UnmarshalText(text []byte) error {
	hours, rest := "0", string(text)
	if parts := regexp.MustCompile(`^([0-9.]+)d([0-9].*)?$`).FindStringSubmatch(rest); parts != nil {
		hours, rest = parts[1]+"h", "0s"+parts[2]
	}
	anHourADay, daysErr := time.ParseDuration(hours)
	remainder, err := time.ParseDuration(rest)
	if daysErr != nil || err != nil || anHourADay > (math.MaxInt64-max(remainder, 0))/24 {
		return fmt.Errorf("%q is not a length of time under 292 years, such as 90d, 12h, 30m, 45s or 1d12h", text)
	}
	*d = duration(24*anHourADay + remainder)
	return nil
}
