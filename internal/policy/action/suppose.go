package action

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
)

// SupposeUser makes a user of claims that a person wrote, to try a mandate with. Where they are left out,
// iss is an example, and sub is the name, if there is one. No error quotes a claim.
func SupposeUser(claims canonjson.Value, name string) (*User, error) {
	if claims.Kind != canonjson.Object {
		return nil, errors.New(`the user must be an object of claims, such as {"tenant": "acme"}`)
	}
	members := slices.Clone(claims.Members)
	for claim, text := range map[string]string{"iss": "https://issuer.example", "sub": cmp.Or(name, "test-user")} {
		if _, given := claims.Get(claim); !given {
			members = append(members, canonjson.Field(claim, canonjson.Text(text)))
		}
	}
	return NewUser(canonjson.Map(members...))
}

// Suppose gives an action a user that nobody has verified, to try a mandate with. The service wants on_behalf_of
// to be the claim that names the user. Only its issuers file says which that is, so here any claim will do.
func (a *Action) Suppose(claims canonjson.Value) (err error) {
	if a.User, err = SupposeUser(claims, a.OnBehalfOf); err != nil || a.Fault != nil {
		return err
	}
	names := func(m canonjson.Member) bool { return m.Value.Kind == canonjson.String && m.Value.Text == a.OnBehalfOf }
	if a.OnBehalfOf == "" || !slices.ContainsFunc(a.User.Claims.Members, names) {
		return errors.New("the service refuses an action whose on_behalf_of is not its user's name: " +
			"set it to the user's sub, or give the claim that it names, such as email")
	}
	return nil
}

// SupposeText is Suppose for claims in JSON or YAML.
func (a *Action) SupposeText(text []byte) error {
	if len(text) > 8*MaxUserBytes { // This leaves room for layout and comments.
		return fmt.Errorf("the user's claims have %d bytes, and the limit is %d", len(text), MaxUserBytes)
	}
	claims, err := document.Parse(text)
	if err != nil {
		return errors.New("the user's claims are not valid JSON or YAML")
	}
	return a.Suppose(claims)
}
