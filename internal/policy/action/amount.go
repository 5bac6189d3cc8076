package action

import (
	"cmp"
	"strings"
)

// MaxAmountDigits is the most digits that an amount may have.
const MaxAmountDigits = 100

// Amount is a sum of money.
type Amount struct {
	Value    Decimal
	Currency string
}

// Decimal is an exact number that is not negative. Equal numbers are equal as Go values.
type Decimal struct {
	whole    string // without leading zeros
	fraction string // without trailing zeros
}

// ParseDecimal reads digits with an optional fraction, such as 50 or 49.99.
func ParseDecimal(text string) (Decimal, bool) {
	whole, fraction, hasPoint := strings.Cut(text, ".")
	if len(whole)+len(fraction) > MaxAmountDigits || !allDigits(whole) || hasPoint && !allDigits(fraction) {
		return Decimal{}, false
	}
	return Decimal{strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")}, true
}

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// Compare returns -1, 0 or 1 as d is less than, equal to or greater than other.
func (d Decimal) Compare(other Decimal) int {
	return cmp.Or(
		cmp.Compare(len(d.whole), len(other.whole)),
		strings.Compare(d.whole, other.whole),
		strings.Compare(d.fraction, other.fraction),
	)
}

func (d Decimal) String() string {
	whole := cmp.Or(d.whole, "0")
	if d.fraction == "" {
		return whole
	}
	return whole + "." + d.fraction
}
