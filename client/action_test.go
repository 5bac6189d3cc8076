package client

import (
	"reflect"
	"strings"
	"testing"

	"github.com/writ/writ/internal/policy/action"
)

// setEachField gives each field of v in turn the text, by reflection, so that a new field is tried too.
func setEachField(t *testing.T, v reflect.Value, text string, visit func(name string)) {
	for field, value := range v.Fields() {
		switch into := value.Addr().Interface().(type) {
		case *string:
			*into = text
			visit(field.Name)
		case *map[string]any:
			*into = map[string]any{"key": text}
			visit(field.Name)
		case **Amount:
			*into = &Amount{}
			setEachField(t, value.Elem(), text, visit)
		default:
			t.Fatalf("teach this test to set %s", field.Name)
		}
		value.SetZero()
	}
}

func TestEveryFieldOfAnActionIsInTheDigest(t *testing.T) {
	var a Action
	seen := map[string]bool{}
	for _, text := range []string{"x", "y"} {
		setEachField(t, reflect.ValueOf(&a).Elem(), text, func(name string) {
			sent, fault := parse(a)
			if fault != nil || seen[sent.digest] {
				t.Errorf("the digest ignores %s (%v)", name, fault)
			}
			seen[sent.digest] = true
		})
	}
}

func TestInvalidUTF8IsRefusedInEveryField(t *testing.T) {
	var a Action
	setEachField(t, reflect.ValueOf(&a).Elem(), "\xff", func(name string) {
		_, fault := parse(a)
		if fault == nil || fault.Code != action.CodeUnreadable || !strings.Contains(fault.Reason, "UTF-8") {
			t.Errorf("%s: got %v", name, fault)
		}
	})
}

func TestEmptyFieldsAreSentOnlyIfRequiredOrNotNil(t *testing.T) {
	const want = `{"justification":"","operation":{"amount":{"currency":"","value":""},"kind":"","parameters":{},` +
		`"target":"","verb":""},"requested_by":{"agent":""},"schema_version":"0.1-draft"}`
	if sent, fault := parse(Action{Amount: &Amount{}, Parameters: map[string]any{}}); sent.text != want {
		t.Errorf("got %s, %v", sent.text, fault)
	}
}
