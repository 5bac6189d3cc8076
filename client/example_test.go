package client_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/server"
)

func Example() {
	ctx := context.Background()
	addr, callerKey, approve, stop := exampleServer()
	defer stop()

	c, err := client.Dial(client.Config{Addr: addr, Key: callerKey})
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	// An ordinary action takes one call.
	d := c.Check(ctx, "support", client.Action{
		Agent: "support-agent", Kind: "transaction", Verb: "refund", Target: "orders/7",
		Amount: &client.Amount{Value: "19.99", Currency: "USD"}, Justification: "It arrived broken.",
	})
	fmt.Println("refund permitted:", d.Permitted())

	// One that cannot be undone takes two, with a person between them.
	deleteUser := client.NewTool(c, "support",
		func(_ context.Context, id string) (client.Plan, error) {
			return client.Plan{
				Action: client.Action{
					Agent: "support-agent", Kind: "administrative", Verb: "delete_user", Target: "users/" + id,
					Justification: "The customer asked to close the account.",
				},
				Effects: client.Effects{Summary: "Delete user " + id},
			}, nil
		},
		func(_ context.Context, id string, _ client.Approved) (string, error) {
			return "deleted user " + id, nil
		})

	preview, err := deleteUser.Preview(ctx, "42")
	if err != nil {
		log.Panic(err)
	}
	approve(preview) // A person does this, with a key of their own.
	fmt.Println(deleteUser.Confirm(ctx, "42", preview.Token))
	// Output:
	// refund permitted: true
	// deleted user 42 <nil>
}

func exampleServer() (addr, callerKey string, approve func(*client.Preview), stop func()) {
	dir := must(os.MkdirTemp("", "writ-example-"))
	data, holds := filepath.Join(dir, "data"), []string{starter.Support}
	must(0, os.WriteFile(filepath.Join(dir, "support.yaml"), starter.Mandate(starter.Support), 0o600))
	callerKey = must(identity.Add(data, identity.Principal{Name: "tool", Role: identity.Caller, Mandates: holds}))
	approverKey := must(identity.Add(data, identity.Principal{Name: "person", Role: identity.Approver, Mandates: holds}))

	ready, stopped := make(chan string), make(chan int)
	srv := must(server.New(server.Config{
		DataDir: data, MandatesDir: dir, GRPCAddr: "127.0.0.1:0",
		Logger: slog.New(slog.DiscardHandler), OnReady: func(a server.Addresses) { ready <- a.GRPC },
	}))
	ctx, cancel := context.WithCancel(context.Background())
	go func() { stopped <- must(0, srv.Run(ctx)) }()
	addr = <-ready

	approver := must(client.Dial(client.Config{Addr: addr, Key: approverKey}))
	approve = func(p *client.Preview) {
		must(writv1.NewApprovalServiceClient(approver.Conn()).Approve(ctx, &writv1.ApproveRequest{Preview: p.Message}))
	}
	return addr, callerKey, approve, func() { approver.Close(); cancel(); <-stopped; os.RemoveAll(dir) }
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
