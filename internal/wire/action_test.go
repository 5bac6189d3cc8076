package wire

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/schema"
)

// A field that the digest ignored could be changed after a person approved the action. These tests
// find the fields by reflection, so one that is added anywhere fails them until the digest covers it.

func digestOf(t testing.TB, msg *writv1.Action) string {
	t.Helper()
	a, err := Action(msg, "")
	if err != nil || a.Digest == "" {
		t.Fatal(err, a)
	}
	return a.Digest
}

// eachField sets each field of m in turn, empty and then filled, and clears it again.
func eachField(t *testing.T, m protoreflect.Message, path string, visit func(path string)) {
	for i := range m.Descriptor().Fields().Len() {
		field := m.Descriptor().Fields().Get(i)
		name := path + string(field.Name())
		switch {
		case field.Kind() == protoreflect.StringKind && !field.IsList():
			if field.HasPresence() {
				m.Set(field, protoreflect.ValueOfString(""))
				visit(name)
			}
			m.Set(field, protoreflect.ValueOfString("x"))
			visit(name)
		case field.Kind() == protoreflect.StringKind:
			m.Mutable(field).List().Append(protoreflect.ValueOfString("x"))
			visit(name)
		case field.Kind() == protoreflect.BoolKind && !field.IsList():
			m.Set(field, protoreflect.ValueOfBool(true))
			visit(name)
		case field.Kind() == protoreflect.MessageKind && field.IsList():
			item := m.Mutable(field).List().AppendMutable().Message()
			visit(name)
			eachField(t, item, name+".", visit)
		case field.Kind() == protoreflect.MessageKind && field.Cardinality() != protoreflect.Repeated:
			child := m.Mutable(field).Message()
			visit(name)
			if s, ok := child.Interface().(*structpb.Struct); ok {
				s.Fields = map[string]*structpb.Value{"x": structpb.NewNumberValue(1)}
				visit(name)
			} else {
				eachField(t, child, name+".", visit)
			}
		default:
			t.Fatalf("teach this test to set %s", name)
		}
		m.Clear(field)
	}
}

func TestEveryFieldOfTheMessageIsInTheDigestAsInItsJSON(t *testing.T) {
	msg := &writv1.Action{}
	seen := map[string]bool{digestOf(t, msg): true}
	eachField(t, msg.ProtoReflect(), "", func(path string) {
		text, err := protojson.Marshal(msg)
		digest := digestOf(t, msg)
		if err != nil || seen[digest] || digest != action.Parse(text).Digest {
			t.Errorf("the digest ignores %s, or is not that of %s (%v)", path, text, err)
		}
		seen[digest] = true
	})
}

const full = `{"schema_version":"0.1-draft","justification":"j","mandate_ref":"m","idempotency_key":"i",
	"workspace": {"checkout": "/w", "home": "/h", "links": [{"path":"t","reaches":["/a"],"names":["/b"],"unknown":true}]},
	"withheld":"w",
	"requested_by":{"agent":"a","session":"s","on_behalf_of":"o"},
	"operation":{"kind":"device","verb":"v","target":"t","counterparty":"c",
		"amount":{"value":"1","currency":"USD"},"parameters":{}}}`

type properties struct {
	Properties map[string]properties
	Items      *properties
}

func (p properties) paths(prefix string, into map[string]bool) map[string]bool {
	if p.Items != nil {
		p = *p.Items
	}
	for name, child := range p.Properties {
		into[prefix+name] = true
		child.paths(prefix+name+".", into)
	}
	return into
}

func TestTheSchemaTheReaderAndTheMessageHaveTheSameFields(t *testing.T) {
	var described properties
	if err := json.Unmarshal(schema.Action, &described); err != nil {
		t.Fatal(err)
	}
	inSchema, inMessage := described.paths("", map[string]bool{}), map[string]bool{}
	eachField(t, new(writv1.Action).ProtoReflect(), "", func(path string) { inMessage[path] = true })
	if !reflect.DeepEqual(inSchema, inMessage) {
		t.Errorf("the schema has %v, and the message %v", inSchema, inMessage)
	}
	whole := action.Parse([]byte(full))
	if whole.Fault != nil {
		t.Fatal(whole.Fault)
	}
	for path := range inSchema {
		key := `"` + path[strings.LastIndex(path, ".")+1:] + `":`
		if action.Parse([]byte(strings.Replace(full, key, `"other":`, 1))).Digest == whole.Digest {
			t.Errorf("%s is not in the full action, or not in its digest", path)
		}
	}
}

// Whatever the reader fills in, it has from the document that was digested. No document sets who is verified.
func TestEveryFieldOfAnActionComesFromItsDocument(t *testing.T) {
	a := action.Parse([]byte(full))
	for _, v := range []reflect.Value{reflect.ValueOf(*a), reflect.ValueOf(*a.Amount)} {
		for field, value := range v.Fields() {
			if value.IsZero() != slices.Contains([]string{"Fault", "Caller", "User"}, field.Name) {
				t.Errorf("%s is %v after reading an action with every field", field.Name, value)
			}
		}
	}
}

func TestEveryFieldOfADraftIsInTheDigest(t *testing.T) {
	var draft action.Draft
	seen := map[string]bool{}
	changed := func(name string) {
		digest := action.Read(draft.Document()).Digest
		if seen[digest] {
			t.Errorf("the digest ignores %s", name)
		}
		seen[digest] = true
	}
	var setEach func(v reflect.Value)
	setEach = func(v reflect.Value) {
		for field, value := range v.Fields() {
			switch into := value.Addr().Interface().(type) {
			case *string:
				*into = "x"
			case *canonjson.Value:
				*into = canonjson.Map()
			case **action.DraftAmount:
				*into = &action.DraftAmount{}
				setEach(value.Elem())
			case *[]string:
				*into = []string{"x"}
			case *bool:
				*into = true
			case *[]action.Link:
				*into = make([]action.Link, 1)
				setEach(value.Index(0))
			case *action.Message: // The test of the message covers each of its fields.
				into.Sent = true
			}
			changed(field.Name)
			value.SetZero()
		}
	}
	changed("")
	setEach(reflect.ValueOf(&draft).Elem())
}

func BenchmarkAction(b *testing.B) {
	for name, text := range map[string]string{
		"full": full,
		"plain": `{"schema_version":"0.1-draft","justification":"j","requested_by":{"agent":"a"},
			"operation":{"kind":"file","verb":"write","target":"/workspace/project/report.txt"}}`,
	} {
		msg := &writv1.Action{}
		if err := protojson.Unmarshal([]byte(text), msg); err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = Action(msg, "")
			}
		})
	}
}
