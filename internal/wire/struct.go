package wire

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
)

// Struct converts a whole document that came as a Struct.
func Struct(s *structpb.Struct) (canonjson.Value, *canonjson.Error) { return structValue(s, 1) }

var (
	errTooDeep = &canonjson.Error{TooLarge: true, Message: fmt.Sprintf("nesting goes past the limit of %d levels", canonjson.MaxDepth)}
	errRounded = &canonjson.Error{Message: "a number is not finite, or is at or beyond ±2^53, where a Struct rounds it; " +
		"send the document as JSON text (action_json or mandate_text)"}
	errNoValue = &canonjson.Error{Message: "a Struct value is empty or of an unknown kind"}
)

func structValue(s *structpb.Struct, depth int) (canonjson.Value, *canonjson.Error) {
	if depth > canonjson.MaxDepth {
		return canonjson.Value{}, errTooDeep
	}
	members := make([]canonjson.Member, 0, len(s.GetFields()))
	for name, field := range s.GetFields() {
		v, err := value(field, depth)
		if err != nil {
			return canonjson.Value{}, err
		}
		members = append(members, canonjson.Field(name, v))
	}
	return canonjson.Map(members...), nil
}

func listValue(list *structpb.ListValue, depth int) (canonjson.Value, *canonjson.Error) {
	if depth > canonjson.MaxDepth {
		return canonjson.Value{}, errTooDeep
	}
	items := make([]canonjson.Value, len(list.GetValues()))
	for i, item := range list.GetValues() {
		var err *canonjson.Error
		if items[i], err = value(item, depth); err != nil {
			return canonjson.Value{}, err
		}
	}
	return canonjson.List(items...), nil
}

// value converts v, which stands in an object or array at the given depth.
func value(v *structpb.Value, depth int) (canonjson.Value, *canonjson.Error) {
	switch kind := v.GetKind().(type) {
	case *structpb.Value_NullValue:
		return canonjson.Value{}, nil
	case *structpb.Value_BoolValue:
		return canonjson.Boolean(kind.BoolValue), nil
	case *structpb.Value_StringValue:
		return canonjson.Text(kind.StringValue), nil
	case *structpb.Value_NumberValue:
		if number, err := canonjson.Float(kind.NumberValue); err == nil {
			return number, nil
		}
		return canonjson.Value{}, errRounded
	case *structpb.Value_ListValue:
		return listValue(kind.ListValue, depth+1)
	case *structpb.Value_StructValue:
		return structValue(kind.StructValue, depth+1)
	}
	return canonjson.Value{}, errNoValue
}

// unknownInStruct reports a protobuf field, at any depth, that the converted document would leave out.
func unknownInStruct(s *structpb.Struct) bool {
	for _, field := range s.GetFields() {
		if unknownInValue(field) {
			return true
		}
	}
	return s != nil && len(s.ProtoReflect().GetUnknown()) > 0
}

func unknownInValue(v *structpb.Value) bool {
	list := v.GetListValue()
	return len(v.ProtoReflect().GetUnknown()) > 0 || unknownInStruct(v.GetStructValue()) ||
		list != nil && (len(list.ProtoReflect().GetUnknown()) > 0 || slices.ContainsFunc(list.GetValues(), unknownInValue))
}

// Values estimates how many values a message in binary form holds, without building it: the items of its
// lists and maps, and the marks of its texts, which may be documents.
func Values(encoded []byte, message protoreflect.MessageDescriptor) int {
	return countValues(encoded, message, 0)
}

func countValues(encoded []byte, message protoreflect.MessageDescriptor, depth int) (values int) {
	if depth > protowire.DefaultRecursionLimit {
		return len(encoded)
	}
	for len(encoded) > 0 {
		number, kind, size := protowire.ConsumeField(encoded)
		if size < 0 {
			break // Decoding stops here too.
		}
		if field := message.Fields().ByNumber(number); field != nil && kind == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(encoded)
			content, _ := protowire.ConsumeBytes(encoded[tagSize:])
			if field.Cardinality() == protoreflect.Repeated {
				values++
			}
			if inner := field.Message(); inner != nil {
				values += countValues(content, inner, depth+1)
			} else {
				values += document.Marks(content)
			}
		}
		encoded = encoded[size:]
	}
	return values
}
