package credential

// class is a set of sorts of byte.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	dash      // what base64url adds to letters and digits
	plus      // what base64 adds
	dot       // what a bearer token adds
	separator // between the words of a name
	space
	userinfo // other marks that may come before a URL's host; those that usually end a URL in prose are left out

	letter   = lower | upper
	alnum    = letter | digit
	urlSafe  = alnum | dash
	standard = alnum | plus
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		dash: "-_", plus: "+/", dot: ".~", separator: "_-. ", space: " \t\r\n", userinfo: ":@%!$&*+=^",
	} {
		for _, b := range []byte(members) {
			table[b] |= c
		}
	}
	return table
}()

func is(b byte, c class) bool { return classes[b]&c != 0 }

// span returns how many bytes at the start of s are in c.
func span(s string, c class) int {
	n := 0
	for n < len(s) && is(s[n], c) {
		n++
	}
	return n
}

// run returns the bytes at the start of s that are in c.
func run(s string, c class) string { return s[:span(s, c)] }

// classesIn returns every class that some byte of s is in.
func classesIn(s string) (c class) {
	for i := range len(s) {
		c |= classes[s[i]]
	}
	return c
}
