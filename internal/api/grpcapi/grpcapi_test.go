package grpcapi

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/admit"
	"github.com/writ/writ/internal/service/catalog"
)

const validate = writv1.DecisionService_Validate_FullMethodName

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// serve runs a server on a connection in memory, so that a test can skip minutes. held returns the
// bytes that large messages hold.
func serve(t *testing.T, options ...grpc.DialOption) (conn *grpc.ClientConn, held func() int64) {
	log := slog.New(slog.DiscardHandler)
	svc := service.New(service.Config{
		Mandates: must(catalog.Open(t.TempDir(), log)), Principals: identity.NewRegistry(t.TempDir(), log), Log: log, Now: time.Now,
	})
	server, _ := New(Config{Service: svc, AllowAnonymous: true})
	listener := bufconn.Listen(1 << 20)
	go func() { _ = server.Serve(listener) }()
	conn = must(grpc.NewClient("passthrough:///writ", append(options, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))...))
	t.Cleanup(func() { conn.Close(); server.Stop() })
	return conn, func() int64 {
		synctest.Wait()
		return svc.Door().Held(admit.Bytes)
	}
}

func open(t *testing.T, conn *grpc.ClientConn, method string, sizes ...int) grpc.ClientStream {
	stream := must(conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method))
	for _, size := range sizes {
		_ = stream.SendMsg(&writv1.ValidateRequest{MandateText: strings.Repeat(" ", size)}) // RecvMsg reports a refusal
	}
	return stream
}

func TestRequestThatNeverEndsLosesItsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, held := serve(t)
		streams := []grpc.ClientStream{
			open(t, conn, validate), open(t, conn, validate, 10), open(t, conn, validate, 100_000),
			open(t, conn, grpc_health_v1.Health_Watch_FullMethodName, 0),
		}
		time.Sleep(admit.ReceiveWithin - time.Second)
		if got := held(); got != 100_004 {
			t.Errorf("%d bytes are held", got)
		}
		time.Sleep(2 * time.Second)
		if got := held(); got != 0 {
			t.Fatalf("%d bytes are still held", got)
		}
		for i, stream := range streams {
			if err := stream.RecvMsg(new(writv1.ValidateResponse)); status.Code(err) != codes.DeadlineExceeded {
				t.Errorf("call %d: got %v", i, err)
			}
		}
	})
}

func TestNoLargeMessageIsReadWithoutRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, held := serve(t)
		began := time.Now()
		for name, stream := range map[string]grpc.ClientStream{
			"after a small one": open(t, conn, validate, 10, 1<<20),
			"after a large one": open(t, conn, validate, 1<<20, 1<<20),
			"in a conversation": open(t, conn, "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", 1<<20),
		} {
			// Had grpc read the message, it would give a cause of its own.
			err := status.Convert(stream.RecvMsg(new(writv1.ValidateResponse)))
			if err.Code() != codes.Canceled && err.Message() != errSecond.Message {
				t.Errorf("%s: got %v", name, err)
			}
		}
		for range 4 {
			open(t, conn, validate, admit.MaxMessageBytes-100)
		}
		synctest.Wait()
		err := open(t, conn, validate, 1<<20).RecvMsg(new(writv1.ValidateResponse))
		if status.Code(err) != codes.ResourceExhausted || time.Since(began) > 0 {
			t.Errorf("with %d bytes held, got %v after %v", held(), err, time.Since(began))
		}
		must(writv1.NewDecisionServiceClient(conn).Validate(t.Context(), &writv1.ValidateRequest{MandateText: "{}"}))
	})
}

func TestClientMayPingEveryTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, _ := serve(t, grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, PermitWithoutStream: true}))
		must(grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{}))
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		if conn.WaitForStateChange(ctx, connectivity.Ready) {
			t.Error("the connection was dropped")
		}
	})
}

type readerConn struct {
	net.Conn
	io.Reader
}

func (c readerConn) Read(p []byte) (int, error) { return c.Reader.Read(p) }

// FuzzWatchedConn cuts a request into padded frames as cuts says, and follows it with anything at all.
func FuzzWatchedConn(f *testing.F) {
	f.Add(uint16(0), []byte{}, []byte{})
	f.Add(uint16(20_000), []byte{1, 0, 3, 200}, []byte{0, 0, 1, 0, 8, 0, 0, 0, 1, 9})
	f.Add(uint16(300), []byte{4, 1}, []byte{255, 255, 255, 0, 0, 0, 0, 0, 1})
	f.Fuzz(func(t *testing.T, size uint16, cuts, rest []byte) {
		sent := bytes.NewBufferString(http2.ClientPreface)
		frames := http2.NewFramer(sent, nil)
		_ = frames.WriteHeaders(http2.HeadersFrameParam{StreamID: 7, EndHeaders: true})
		opened := sent.Len()
		message := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(size)), bytes.Repeat([]byte{1}, int(size))...)
		for _, cut := range cuts {
			n := min(int(cut), len(message))
			_ = frames.WriteDataPadded(7, false, message[:n], make([]byte, cut%3))
			_ = frames.WriteData(9, false, []byte{1, 2, 3})
			message = message[n:]
		}
		for part := range slices.Chunk(message, maxFrameBytes) {
			_ = frames.WriteData(7, false, part)
		}
		_ = frames.WriteData(7, true, nil)
		sound := sent.Len()
		sent.Write(rest)

		conn, got := watch(readerConn{Reader: iotest.HalfReader(bytes.NewReader(sent.Bytes()))}), make([]byte, opened)
		must(io.ReadFull(conn, got))
		a := conn.open(t.Context(), false)
		more, _ := io.ReadAll(conn)
		if got = append(got, more...); !bytes.HasPrefix(sent.Bytes(), got) || len(got) < sound {
			t.Fatalf("%d bytes were passed on, of %d", len(got), sent.Len())
		}
		if !a.isKnown || a.fault != nil || len(rest) == 0 && a.Err() != nil || a.size != int64(size) {
			t.Errorf("known %v, fault %v, size %d", a.isKnown, a.fault, a.size)
		}
	})
}
