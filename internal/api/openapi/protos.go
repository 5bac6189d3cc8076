package openapi

import (
	_ "embed"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	_ "github.com/writ/writ/gen/writ/v1" // registers the files that the protos import
)

// protos is written by `make generate`. Unlike the descriptors in the generated code, it has the comments.
//
//go:embed protos.binpb
var protos []byte

func addProtos(paths, schemas object) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(protos, &set); err != nil {
		panic("openapi: protos.binpb is malformed: " + err.Error())
	}
	for _, raw := range set.GetFile() {
		file, err := protodesc.NewFile(raw, protoregistry.GlobalFiles)
		if err != nil {
			panic("openapi: protos.binpb is stale: " + err.Error())
		}
		addTypes(schemas, file)
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				method := service.Methods().Get(j)
				paths[fmt.Sprintf("/%s/%s", service.FullName(), method.Name())] = object{"post": operation(method)}
			}
		}
	}
}

func operation(method protoreflect.MethodDescriptor) object {
	contentType, reply := "application/json", "The reply."
	if method.IsStreamingServer() {
		contentType = "application/connect+json"
		reply = "The replies. Each message, the request too, follows a byte of flags and its size in four bytes. " +
			"The last has the flags 2, and holds any error."
	}
	content := func(message protoreflect.Descriptor) object {
		return object{contentType: object{"schema": ref(message)}}
	}
	parameters := []object{}
	if method.Parent().Name() == "DecisionService" && method.Name() != "GetKeys" {
		parameters = append(parameters, object{"$ref": "#/components/parameters/UserToken"})
	}
	return describe(method, object{
		"parameters":  parameters,
		"operationId": fmt.Sprintf("%s_%s", method.Parent().Name(), method.Name()),
		"tags":        []protoreflect.Name{method.Parent().Name()},
		"requestBody": object{"required": true, "content": content(method.Input())},
		"responses": object{
			"200": object{"description": reply, "content": content(method.Output())},
			"default": object{
				"description": "The call failed.",
				"content":     object{"application/json": object{"schema": object{"$ref": "#/components/schemas/ConnectError"}}},
			},
		},
	})
}

// scope is a file or a message.
type scope interface {
	Messages() protoreflect.MessageDescriptors
	Enums() protoreflect.EnumDescriptors
}

func addTypes(schemas object, in scope) {
	for i := range in.Messages().Len() {
		message, properties := in.Messages().Get(i), object{}
		for j := range message.Fields().Len() {
			field := message.Fields().Get(j)
			properties[field.JSONName()] = describe(field, fieldSchema(field))
		}
		schemas[string(message.FullName())] = describe(message, object{"type": "object", "properties": properties})
		addTypes(schemas, message)
	}
	for i := range in.Enums().Len() {
		enum := in.Enums().Get(i)
		var names []protoreflect.Name
		for j := range enum.Values().Len() {
			names = append(names, enum.Values().Get(j).Name())
		}
		schemas[string(enum.FullName())] = describe(enum, object{"type": "string", "enum": names})
	}
}

func fieldSchema(field protoreflect.FieldDescriptor) object {
	switch {
	case field.IsMap():
		return object{"type": "object", "additionalProperties": valueSchema(field.MapValue())}
	case field.IsList():
		return object{"type": "array", "items": valueSchema(field)}
	}
	return valueSchema(field)
}

// valueSchema follows protobuf's mapping to JSON.
func valueSchema(field protoreflect.FieldDescriptor) object {
	switch field.Kind() {
	case protoreflect.StringKind:
		return object{"type": "string"}
	case protoreflect.BoolKind:
		return object{"type": "boolean"}
	case protoreflect.Int32Kind, protoreflect.Uint32Kind:
		return object{"type": "integer"}
	case protoreflect.Int64Kind, protoreflect.Uint64Kind:
		return object{"type": "string", "format": field.Kind().String()}
	case protoreflect.BytesKind:
		return object{"type": "string", "contentEncoding": "base64"}
	case protoreflect.EnumKind:
		return ref(field.Enum())
	case protoreflect.MessageKind:
		switch field.Message().FullName() {
		case "google.protobuf.Struct":
			return object{"type": "object"}
		case "google.protobuf.Timestamp":
			return object{"type": "string", "format": "date-time"}
		case "google.protobuf.Duration":
			return object{"type": "string", "pattern": `^-?\d+(\.\d+)?s$`}
		}
		return ref(field.Message())
	}
	panic("openapi: there is no schema for the type of " + field.FullName())
}

func ref(to protoreflect.Descriptor) object {
	return object{"$ref": "#/components/schemas/" + string(to.FullName())}
}

func describe(d protoreflect.Descriptor, o object) object {
	if comment := strings.Fields(d.ParentFile().SourceLocations().ByDescriptor(d).LeadingComments); len(comment) > 0 {
		o["description"] = strings.Join(comment, " ")
	}
	return o
}
