package budget

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/writ/writ/internal/policy/action"
)

// Sum is an exact decimal. The zero Sum is 0, and no method changes one. Its text is a stored format.
type Sum struct{ value *big.Rat }

// Count is a whole number as a Sum.
func Count(n int64) Sum { return Sum{big.NewRat(n, 1)} }

// Amount is an action's or a mandate's number as a Sum.
func Amount(d action.Decimal) Sum {
	value, _ := new(big.Rat).SetString(d.String()) // it is digits with an optional fraction
	return Sum{value}
}

func (s Sum) rat() *big.Rat {
	if s.value == nil {
		return new(big.Rat)
	}
	return s.value
}

// Plus adds.
func (s Sum) Plus(other Sum) Sum { return Sum{new(big.Rat).Add(s.rat(), other.rat())} }

// Minus subtracts, and stops at 0.
func (s Sum) Minus(other Sum) Sum {
	if s.Compare(other) <= 0 {
		return Sum{}
	}
	return Sum{new(big.Rat).Sub(s.rat(), other.rat())}
}

// Compare returns -1, 0 or 1 as s is less than, equal to or greater than other.
func (s Sum) Compare(other Sum) int { return s.rat().Cmp(other.rat()) }

// Float is the nearest float, for ranking and for charts.
func (s Sum) Float() float64 {
	f, _ := s.rat().Float64()
	return f
}

func (s Sum) String() string {
	digits, _ := s.rat().FloatPrec() // sums of decimals are decimals
	return s.rat().FloatString(digits)
}

// MarshalText is String.
func (s Sum) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what String gave.
func (s *Sum) UnmarshalText(text []byte) error {
	ok := strings.Trim(string(text), "0123456789.") == ""
	if ok {
		s.value, ok = new(big.Rat).SetString(string(text))
	}
	if !ok {
		return fmt.Errorf("the total %.40q is not a decimal", text)
	}
	return nil
}
