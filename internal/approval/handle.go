package approval

import "strings"

// Handle is the part of an approver's name that lasts. Someone who comes by single sign-on has a name such as
// staff:ana@example.com#3f9a1c2b7d4e, whose address may change and whose end cannot. No other name has a #.
func Handle(name string) string { return name[max(strings.LastIndexByte(name, '#'), 0):] }
