package httpapi

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/failure"
)

// unmarshal refuses an unknown field of JSON, since an action with a field left out is another action.
func unmarshal(body []byte, isJSON bool, request proto.Message) error {
	if !isJSON {
		if proto.Unmarshal(body, request) != nil {
			return badRequest("the body is not a %s in protobuf's binary form", proto.MessageName(request))
		}
		return nil
	}
	text, err := document.Decode(body)
	if err != nil {
		return unreadable(err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	if err := protojson.Unmarshal(text, request); err != nil {
		return badRequest("the body is not the JSON of a %s%s", proto.MessageName(request), explainJSON(err))
	}
	return nil
}

var (
	jsonPlace = regexp.MustCompile(`\(line (\d+):(\d+)\)`)
	jsonCause = regexp.MustCompile(`^: (?:(unknown field|duplicate field|duplicate map key) "([^"]*)"|(invalid value) for \w+ field (\w+))`)
)

// explainJSON keeps the place and the field of protojson's error, and drops the value that it quotes,
// which may be a secret.
func explainJSON(err error) string {
	text := err.Error()
	place := jsonPlace.FindStringSubmatchIndex(text)
	if place == nil {
		return ""
	}
	explained := string(jsonPlace.ExpandString(nil, " at line $1, column $2", text, place))
	if cause := jsonCause.FindStringSubmatch(text[place[1]:]); cause != nil {
		explained += ": " + cause[1] + cause[3] + " `" + credential.Label(cause[2]+cause[4]) + "`"
	}
	return explained
}

func marshal(reply proto.Message, isJSON bool) ([]byte, error) {
	if !isJSON {
		return proto.Marshal(reply)
	}
	text, err := protojson.Marshal(reply)
	if err != nil {
		return nil, err
	}
	// protojson varies its spaces from build to build.
	var compact bytes.Buffer
	err = json.Compact(&compact, text)
	return compact.Bytes(), err
}

// connectError is a failure as the Connect protocol writes it.
type connectError struct {
	status  int
	Code    string          `json:"code"`
	Message string          `json:"message"`
	Details []connectDetail `json:"details,omitempty"`
}

type connectDetail struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

const statusClientClosed = 499

var connectErrors = map[codes.Code]connectError{
	codes.Canceled:           {status: statusClientClosed, Code: "canceled"},
	codes.InvalidArgument:    {status: http.StatusBadRequest, Code: "invalid_argument"},
	codes.DeadlineExceeded:   {status: http.StatusGatewayTimeout, Code: "deadline_exceeded"},
	codes.NotFound:           {status: http.StatusNotFound, Code: "not_found"},
	codes.AlreadyExists:      {status: http.StatusConflict, Code: "already_exists"},
	codes.PermissionDenied:   {status: http.StatusForbidden, Code: "permission_denied"},
	codes.ResourceExhausted:  {status: http.StatusTooManyRequests, Code: "resource_exhausted"},
	codes.FailedPrecondition: {status: http.StatusBadRequest, Code: "failed_precondition"},
	codes.Aborted:            {status: http.StatusConflict, Code: "aborted"},
	codes.OutOfRange:         {status: http.StatusBadRequest, Code: "out_of_range"},
	codes.Unimplemented:      {status: http.StatusNotImplemented, Code: "unimplemented"},
	codes.Internal:           {status: http.StatusInternalServerError, Code: "internal"},
	codes.Unavailable:        {status: http.StatusServiceUnavailable, Code: "unavailable"},
	codes.DataLoss:           {status: http.StatusInternalServerError, Code: "data_loss"},
	codes.Unauthenticated:    {status: http.StatusUnauthorized, Code: "unauthenticated"},
}

func connectErrorOf(err *failure.Error) *connectError {
	fault, known := connectErrors[err.Code]
	if !known {
		fault = connectError{status: http.StatusInternalServerError, Code: "unknown"}
	}
	fault.Message = err.Error()
	for _, detail := range err.GRPCStatus().Proto().GetDetails() {
		name := detail.GetTypeUrl()[strings.LastIndex(detail.GetTypeUrl(), "/")+1:]
		fault.Details = append(fault.Details, connectDetail{name, base64.RawStdEncoding.EncodeToString(detail.GetValue())})
	}
	return &fault
}
