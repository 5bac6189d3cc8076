package postgres

import "testing"

func TestStandbys(t *testing.T) {
	connected := []string{"a", "B c", "other"}
	for setting, want := range map[string][2]int{
		``: {0, 0}, `  `: {0, 0}, `a`: {1, 1}, `x, y`: {0, 1}, `*`: {3, 1}, `A,x`: {1, 1}, `1`: {0, 1},
		`2 (a, x)`: {1, 2}, `FIRST 1(x)`: {0, 1}, `any 2 (a, "b C")`: {2, 2}, `ANY 4 ("*")`: {3, 4}, `"a,other"`: {0, 1},
	} {
		if have, need := standbys(setting, connected); [2]int{have, need} != want {
			t.Errorf("%q: %d of %d, want %v", setting, have, need, want)
		}
	}
}

func TestSiteNamesNoUserOrPassword(t *testing.T) {
	for address, want := range map[string]string{
		"postgres://ana:hunter2@db:6432/writ":                           "postgres://db:6432/writ",
		"postgresql://a:5432,[::1]:5433/writ?user=ana&password=hunter2": "postgres://a:5432,[::1]:5433/writ",
	} {
		if site, err := Site(address); err != nil || site.Name() != want {
			t.Errorf("got %v and %v, want %s", site, err, want)
		}
	}
}
