package condition

import "testing"

func TestMayRead(t *testing.T) {
	for source, want := range map[string]bool{
		"parameters.content.contains('x')": true, "has(parameters.content)": true, "parameters['content'] == 'x'": true,
		"parameters.exists(k, k == 'x')": true, "parameters[parameters.which] == 'x'": true,
		"parameters.cwd.startsWith('/w')": false, "parameters['cwd'] == 'content'": false, "has(parameters.a.content)": false,
		"action.verb == 'write'": false,
	} {
		c, err := new(Compiler).Compile(source)
		if err != nil || c.MayRead("content") != want {
			t.Errorf("%s: want %v (%v)", source, want, err)
		}
	}
}
