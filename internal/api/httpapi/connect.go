package httpapi

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	rpcs "github.com/writ/writ/internal/api"
	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/admit"
	"github.com/writ/writ/internal/wire"
)

const (
	// writeWithin is how long a client may take to read one reply. A wait before it does not count.
	writeWithin = 2 * time.Minute
	// An envelope comes before each message of a stream: a byte of flags, and four that give the size.
	envelopeBytes = 5
	endOfStream   = 0x02
)

var errCompressed = failure.New(codes.Unimplemented, "compressed requests are not accepted")

// addRPCs serves each RPC in the Connect protocol, at POST /writ.v1.SERVICE/METHOD.
func (api API) addRPCs(mux *http.ServeMux) {
	services := map[string]bool{}
	for name, rpc := range rpcs.RPCs(api.Service) {
		mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) { api.serveRPC(w, r, name, rpc) })
		service, _, _ := strings.Cut(name, "/")
		services[service] = true
	}
	for service := range services {
		mux.HandleFunc("POST /"+service+"/", func(w http.ResponseWriter, _ *http.Request) {
			Write(w, http.StatusNotFound, connectErrorOf(admit.ErrNoMethod))
		})
	}
}

func (api API) serveRPC(w http.ResponseWriter, r *http.Request, name string, rpc rpcs.RPC) {
	family := "application/"
	if rpc.Streams {
		family += "connect+"
	}
	contentType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if contentType != family+"json" && contentType != family+"proto" {
		w.Header().Set("Accept-Post", family+"json, "+family+"proto")
		refusal := failure.New(codes.InvalidArgument, "the Content-Type must be %sjson or %sproto", family, family)
		Write(w, http.StatusUnsupportedMediaType, connectErrorOf(refusal))
		return
	}
	x := &exchange{w: w, r: r, contentType: contentType, isJSON: contentType == family+"json", streams: rpc.Streams}
	x.service, x.release = api.Service, func() {}
	x.writeBy(time.Time{})
	timeout, badTimeout := timeoutOf(r.Header.Get("Connect-Timeout-Ms"))
	if timeout > 0 {
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		x.r = r.WithContext(ctx)
	}
	err := api.admit(name, x.r, func(call *admit.Call) error {
		if x.call = call; badTimeout != nil {
			return badTimeout
		}
		defer func() { x.release() }()
		return rpc.Serve(x.r.Context(), call.Who, x.receive, x.send)
	})
	var fault *connectError
	if err != nil {
		fault = connectErrorOf(api.Service.Door().Public(x.r.Context(), err))
	}
	x.finish(fault)
}

func timeoutOf(header string) (time.Duration, error) {
	if header == "" {
		return 0, nil
	}
	const maxDigits = 10
	milliseconds, err := strconv.ParseUint(header, 10, 64)
	if err != nil || milliseconds == 0 || len(header) > maxDigits {
		return 0, badRequest("Connect-Timeout-Ms must be a positive whole number of at most %d digits", maxDigits)
	}
	return time.Duration(milliseconds) * time.Millisecond, nil
}

// exchange is one RPC over HTTP.
type exchange struct {
	w               http.ResponseWriter
	r               *http.Request
	call            *admit.Call
	contentType     string
	isJSON, streams bool
	service         *service.Service
	// release gives back the room for the request's values.
	release func()
	// begun is set once the response's status has been given.
	begun bool
}

func (x *exchange) receive(request proto.Message) error {
	if encoding := x.r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return errCompressed
	}
	body, err := ReadBody(x.r, x.call)
	if err == nil && x.streams {
		body, err = openEnvelope(body)
	}
	if err != nil {
		return err
	}
	x.release, err = x.service.HoldValues(x.call.Who, func() int {
		if x.isJSON {
			text, _ := document.Decode(body) // unmarshal reports what cannot be decoded
			return document.Marks(text)
		}
		return wire.Values(body, request.ProtoReflect().Descriptor())
	})
	if err != nil {
		return err
	}
	if err := unmarshal(body, x.isJSON, request); err != nil || !x.streams {
		return err
	}
	// A watch may have nothing to say for hours, and its client should know that it is connected.
	return x.write()
}

// openEnvelope returns the one message of a stream's request.
func openEnvelope(body []byte) ([]byte, error) {
	switch {
	case len(body) < envelopeBytes || int64(binary.BigEndian.Uint32(body[1:])) != int64(len(body)-envelopeBytes) || body[0] > 1:
		return nil, badRequest("a stream's request is one message, after a zero byte and its size in four bytes")
	case body[0] == 1:
		return nil, errCompressed
	}
	return body[envelopeBytes:], nil
}

func envelope(flags byte, message []byte) []byte {
	return binary.BigEndian.AppendUint32([]byte{flags}, uint32(len(message)))
}

func (x *exchange) send(reply proto.Message) error {
	message, err := marshal(reply, x.isJSON)
	if err != nil {
		return err
	}
	if x.streams {
		return x.write(envelope(0, message), message)
	}
	release, err := x.call.HoldReply(len(message))
	if err != nil {
		return err
	}
	if release != nil {
		defer release()
	}
	return x.write(message)
}

// finish ends the response. A stream's status is always 200, and its last message says how it ended.
func (x *exchange) finish(fault *connectError) {
	switch {
	case x.streams:
		end, _ := json.Marshal(struct { // it holds nothing that could fail
			Error *connectError `json:"error,omitempty"`
		}{fault})
		_ = x.write(envelope(endOfStream, end), end) // the client has gone
	case fault != nil && !x.begun:
		x.writeBy(time.Now().Add(writeWithin))
		writeFailure(x.w, fault.status, fault)
	}
	x.writeBy(time.Now().Add(writeWithin)) // for what net/http has yet to flush
}

func (x *exchange) write(parts ...[]byte) (err error) {
	x.writeBy(time.Now().Add(writeWithin))
	defer x.writeBy(time.Time{})
	if !x.begun {
		x.begun = true
		if x.streams {
			x.w.Header().Set("X-Accel-Buffering", "no")
		}
		writeHeader(x.w, http.StatusOK, x.contentType)
	}
	for _, part := range parts {
		_, failed := x.w.Write(part)
		err = errors.Join(err, failed)
	}
	if x.streams {
		err = errors.Join(err, http.NewResponseController(x.w).Flush())
	}
	if err != nil {
		return failure.New(codes.Canceled, "the client did not take the reply")
	}
	return nil
}

func (x *exchange) writeBy(deadline time.Time) {
	_ = http.NewResponseController(x.w).SetWriteDeadline(deadline) // the write reports a closed connection
}
