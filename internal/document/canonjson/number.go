package canonjson

import (
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDigits is the most significant digits that it ever takes to name a double.
const maxDigits = 17

// Float returns a number. From 2^53 on, a double no longer tells neighbouring integers apart, so it
// may not be the number that was meant: those are refused, as are NaN and the infinities.
func Float(f float64) (Value, error) {
	switch {
	case math.IsNaN(f):
		return Value{}, &Error{Message: "NaN is not a JSON number: write it as text"}
	case math.Abs(f) >= 1<<53:
		return Value{}, &Error{Message: "a floating-point number is at or beyond ±2^53, where digits are lost: " +
			"write it as text, or as a plain integer in JSON text"}
	case f == math.Trunc(f):
		return Int(int64(f)), nil
	}
	var buf [32]byte
	return Value{Kind: Number, Text: string(jsontext.AppendFloat(buf[:0], f, 64))}, nil
}

// number respells a literal that follows JSON's grammar.
func number(literal string) (Value, error) {
	if literal == "-0" {
		return Int(0), nil
	}
	if !strings.ContainsAny(literal, ".eE") {
		return Value{Kind: Number, Text: literal}, nil
	}
	mantissa := literal
	if i := strings.IndexAny(literal, "eE"); i >= 0 {
		mantissa = literal[:i]
	}
	if digits := strings.Trim(mantissa, "-0."); len(digits)-strings.Count(digits, ".") > maxDigits {
		return Value{}, &Error{Message: "a number has more than 17 significant digits, so some would be lost: write it as text"}
	}
	f, _ := strconv.ParseFloat(literal, 64) // Out of range gives an infinity, which Float refuses.
	return Float(f)
}
