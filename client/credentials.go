package client

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// userToken is its own context key. A plain string would be printed with the context.
type userToken string

// WithUserToken returns a context whose calls are for the user that an issuer gave this token to. The action's
// OnBehalfOf must be that user's name. An empty token means no user.
//
// The token goes with Check, CheckBatch, Preview and Confirm, also through [Client.Conn]. It goes with
// nothing else, so a wait for a person and a report outlast it. Confirm needs none, and refuses another user's.
func WithUserToken(ctx context.Context, token string) context.Context {
	return context.WithValue(ctx, userToken(""), userToken(strings.TrimSpace(token)))
}

var takesUser = map[string]bool{
	writv1.DecisionService_Check_FullMethodName:      true,
	writv1.DecisionService_CheckBatch_FullMethodName: true,
	writv1.DecisionService_Preview_FullMethodName:    true,
	writv1.DecisionService_Confirm_FullMethodName:    true,
}

// bearer gives each call the principal's key, and the token of the call's user.
type bearer struct {
	key  string
	file *keyFile
}

func newBearer(cfg Config) (bearer, error) {
	key, path := strings.TrimSpace(cmp.Or(cfg.Key, os.Getenv("WRIT_KEY"))), cfg.KeyFile
	if path == "" && key == "" {
		path = os.Getenv("WRIT_KEY_FILE")
	}
	if path != "" {
		file, err := openKeyFile(path)
		return bearer{file: file}, err
	}
	if !fitsHeader(key) {
		return bearer{}, errors.New("the key " + strayCharacter)
	}
	return bearer{key: key}, nil
}

func (b bearer) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	headers, key := map[string]string{}, b.key
	if b.file != nil {
		key, _ = b.file.current(ctx) // The last key may still be good, which is for the server to say.
	}
	if key != "" {
		headers["authorization"] = "Bearer " + key
	}
	call, _ := credentials.RequestInfoFromContext(ctx)
	if token, _ := ctx.Value(userToken("")).(userToken); token != "" && takesUser[call.Method] {
		if !fitsHeader(string(token)) {
			return nil, status.Error(codes.Unauthenticated, "the user's token holds a space or a character that no token has")
		}
		headers["writ-user-token"] = string(token)
	}
	return headers, nil
}

// RequireTransportSecurity is false because Dial has already decided where plain text is allowed.
func (bearer) RequireTransportSecurity() bool { return false }

const strayCharacter = "holds a space or a character that no key has: copy it again"

func fitsHeader(secret string) bool {
	return !strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' })
}
