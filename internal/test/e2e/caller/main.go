// Command caller plays a tool in the browser tests. `caller ADDR KEY METHOD JSON` makes one call to
// DecisionService, and prints the response, or {"error": MESSAGE}, as JSON.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: caller ADDR KEY METHOD JSON")
	}
	out, err := call(os.Args[1], os.Args[2], os.Args[3], os.Args[4])
	if err != nil {
		out, _ = json.Marshal(map[string]string{"error": status.Convert(err).Message()}) // strings always marshal
	}
	fmt.Println(string(out))
}

func call(addr, key, name, text string) ([]byte, error) {
	method := writv1.File_writ_v1_decision_service_proto.Services().Get(0).Methods().ByName(protoreflect.Name(name))
	if method == nil {
		return nil, fmt.Errorf("there is no method %s", name)
	}
	req, resp := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
	if err := protojson.Unmarshal([]byte(text), req); err != nil {
		return nil, err
	}
	conn, err := grpc.NewClient(addr, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	ctx := metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+key)
	if err := conn.Invoke(ctx, "/writ.v1.DecisionService/"+name, req, resp); err != nil {
		return nil, err
	}
	return protojson.Marshal(resp)
}
