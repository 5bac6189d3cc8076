package approval

import "time"

// Account is someone at an issuer, by the claims iss and sub.
type Account struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

// Login is what an issuer said of an approver when they signed in. Its JSON is a stored format.
type Login struct {
	Account
	// Name is how they are shown. Email is empty if the issuer gave none, or marked it unverified.
	Name  string `json:"name"`
	Email string `json:"email,omitempty"`
	// MemberOf has those of their groups at the issuer that a grant names.
	MemberOf []string  `json:"member_of"`
	At       time.Time `json:"at"`
}

// Approver is someone who answers.
type Approver struct {
	Name, ID string
	Groups   []string
	// Aliases are the other names that the operator has given them.
	Aliases []string
	// Account is theirs, if the operator has linked one.
	Account Account
	// Login is set if they came by single sign-on.
	Login *Login
}
