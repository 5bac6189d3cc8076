package message

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"mime"
)

// MaxReplyBytes is the size of the largest message that the proxy holds for a server.
const MaxReplyBytes = 256 << 20

// Line returns the next line with its ending. It skips a line of more than limit bytes, and
// returns bufio.ErrTooLong.
func Line(r *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	for size := 0; ; {
		part, err := r.ReadSlice('\n')
		if size += len(part); size <= limit {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case size > limit:
			return nil, bufio.ErrTooLong
		case size > 0 && errors.Is(err, io.EOF):
			return line, nil
		default:
			return line, err
		}
	}
}

// ReadLine is Read for a line of the stdio transport.
func ReadLine(line []byte) (*Message, error) {
	m, err := Read(line)
	if err == nil && bytes.ContainsAny(bytes.TrimRight(line, "\r\n"), "\r\n") {
		err = errors.New("the message holds a carriage return, where a server could split it in two")
	}
	return m, err
}

// Each calls found with each message in the body of an HTTP response: JSON, or server-sent events.
func Each(body io.Reader, contentType string, found func([]byte)) error {
	switch mediaType, _, _ := mime.ParseMediaType(contentType); mediaType {
	case "application/json":
		whole, err := io.ReadAll(io.LimitReader(body, MaxReplyBytes+1))
		if len(whole) > MaxReplyBytes {
			return bufio.ErrTooLong
		}
		if err == nil && len(whole) > 0 {
			found(whole)
		}
		return err
	case "text/event-stream":
		return Events(body, func(_, text []byte) {
			if text != nil {
				found(text)
			}
		})
	}
	return nil
}

// Events calls found with each server-sent event, with LF for its line endings, and with its message or nil.
func Events(body io.Reader, found func(event, text []byte)) error {
	r := bufio.NewReader(&newlines{Reader: body})
	var event, data []byte
	isMessage := true
	for first := true; ; first = false {
		line, err := Line(r, MaxReplyBytes-len(event))
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if line = bytes.TrimSuffix(line, []byte("\n")); first {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		event = append(append(event, line...), '\n')
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(line) == 0:
			if isMessage && len(bytes.TrimSpace(data)) > 0 {
				found(event, data[:len(data)-1])
			} else {
				found(event, nil)
			}
			event, data, isMessage = nil, nil, true
		case string(field) == "data":
			data = append(append(data, value...), '\n')
		case string(field) == "event":
			isMessage = len(value) == 0 || string(value) == "message"
		}
	}
}

// newlines turns CRLF and CR into LF, without waiting for what follows a CR.
type newlines struct {
	io.Reader
	afterCR bool
}

func (r *newlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	kept := p[:0]
	for _, c := range p[:n] {
		if c == '\r' {
			kept = append(kept, '\n')
		} else if c != '\n' || !r.afterCR {
			kept = append(kept, c)
		}
		r.afterCR = c == '\r'
	}
	return len(kept), err
}
