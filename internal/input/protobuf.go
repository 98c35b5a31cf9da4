package input

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/bufbuild/protocompile/options"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// builtInProtos are types that a registry knows, and so does not list among a schema's references.
var builtInProtos = map[string]string{
	"confluent/type/decimal.proto": `syntax = "proto3"; package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }`,
	"google/type/date.proto":       `syntax = "proto3"; package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }`,
}

// compileProtobuf compiles the last of the sources, each of which may import earlier ones.
func compileProtobuf(sources []schemaSource) (file protoreflect.FileDescriptor, err error) {
	files := new(protoregistry.Files)
	// A schema may bring its own copy of a built-in file. Registering that fails, and ours serves.
	for _, known := range []protoreflect.FileDescriptor{
		timestamppb.File_google_protobuf_timestamp_proto, durationpb.File_google_protobuf_duration_proto,
		wrapperspb.File_google_protobuf_wrappers_proto, structpb.File_google_protobuf_struct_proto,
	} {
		_ = files.RegisterFile(known)
	}
	var all []schemaSource
	for name, text := range builtInProtos {
		all = append(all, schemaSource{name, text})
	}
	for _, source := range append(all, sources...) {
		parsed, err := parseProtobuf(source)
		if err != nil {
			return nil, err
		}
		// Other unlisted imports, such as confluent/meta.proto, hold options or types that make no field of an event.
		if file, err = (protodesc.FileOptions{AllowUnresolvable: true}).New(parsed, files); err != nil {
			return nil, err
		}
		_ = files.RegisterFile(file)
	}
	return file, nil
}

// parseProtobuf takes a .proto file, or the base64 of its descriptor, as which some clients register it.
func parseProtobuf(source schemaSource) (*descriptorpb.FileDescriptorProto, error) {
	if serialized, err := base64.StdEncoding.DecodeString(source.text); err == nil {
		file := new(descriptorpb.FileDescriptorProto)
		err = proto.Unmarshal(serialized, file)
		file.Name = &source.name
		return file, err
	}
	handler := reporter.NewHandler(nil)
	tree, err := parser.Parse(source.name, strings.NewReader(source.text), handler)
	if err != nil {
		return nil, err
	}
	result, err := parser.ResultFromAST(tree, true, handler)
	if err != nil {
		return nil, err
	}
	_, err = options.InterpretUnlinkedOptions(result)
	return result.FileDescriptorProto(), err
}

// decodeProtobuf reads the message that the indexes name: one of the file's, then one nested in that, and so on.
func decodeProtobuf(file protoreflect.FileDescriptor, indexes []int, data []byte) (_ protoreflect.Message, err error) {
	// The library panics at a map entry whose key comes again with another wire type.
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	var descriptor protoreflect.MessageDescriptor
	choices := file.Messages()
	for _, i := range indexes {
		if i < 0 || i >= choices.Len() {
			return nil, fmt.Errorf("the schema has no message at the indexes %v", indexes)
		}
		descriptor = choices.Get(i)
		choices = descriptor.Messages()
	}
	if descriptor == nil {
		return nil, errors.New("no message is named")
	}
	message := dynamicpb.NewMessage(descriptor)
	return message, proto.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: MaxDepth}.Unmarshal(data, message)
}
