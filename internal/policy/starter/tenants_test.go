package starter_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/starter"
)

// permits asks for a target, with parameters that claim to be of the tenant that owns it.
func permits(t *testing.T, p *policy.Policy, tenant canonjson.Value, target, owner string) bool {
	t.Helper()
	claimed := canonjson.Field("tenant", canonjson.Text(owner))
	a := action.Read(action.Draft{
		Agent: "a", OnBehalfOf: "u", Justification: "j", Kind: "file", Verb: "read", Target: target,
		Parameters: canonjson.Map(claimed, canonjson.Field("user", canonjson.Map(claimed))),
	}.Document())
	if err := a.Suppose(canonjson.Map(canonjson.Field("tenant", tenant))); err != nil {
		t.Fatal(err)
	}
	return p.Decide(a, time.Now()).Outcome == decide.Permit
}

func TestOneMandateKeepsThreeThousandTenantsApart(t *testing.T) {
	const tenants = 3000
	p := policy.Compile(starter.Mandate(starter.Tenants))
	for i := range tenants {
		own := fmt.Sprint("t", i)
		if !permits(t, p, canonjson.Text(own), "tenants/"+own+"/orders/7", "nobody") {
			t.Fatalf("%s is refused its own order", own)
		}
		// The second has a name that begins with this tenant's.
		for _, other := range []string{fmt.Sprint("t", (i+1)%tenants), own + "0"} {
			for _, path := range []string{
				other, own + "/../" + other, own + "/%2e%2E/" + other, own + "/%252e%252e%252f" + other,
				own + `/..\` + other, other + "/tenants/" + own,
			} {
				if target := "tenants/" + path + "/orders/7"; permits(t, p, canonjson.Text(own), target, other) {
					t.Fatalf("%s may read %s", own, target)
				}
			}
		}
	}
}

func TestAnOddTenantReachesNoOther(t *testing.T) {
	p := policy.Compile(starter.Mandate(starter.Tenants))
	for _, tenant := range []string{"", ".", "b/orders", "/b", `b\orders`, "%62", "B", "b\n", "./b"} {
		if permits(t, p, canonjson.Text(tenant), "tenants/"+tenant+"/b/7", "b") {
			t.Errorf("the tenant %q is let in", tenant)
		}
	}
	for _, tenant := range []canonjson.Value{{}, canonjson.Boolean(true), canonjson.Map()} {
		if permits(t, p, tenant, "tenants/true/7", "true") {
			t.Errorf("a tenant that is %s is let in", tenant.Kind.Describe())
		}
	}
}
