package service

import (
	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
)

func fail(code codes.Code, format string, args ...any) *failure.Error {
	return failure.New(code, format, args...)
}

var errStopping = fail(codes.Unavailable, "the server is stopping")
