package audit

import (
	"bufio"
	"io"

	"github.com/writ/writ/internal/document/canonjson"
)

// Writer writes an export: JSON Lines, one {"leaf", "content"} for each entry, then {"checkpoint"}.
type Writer struct {
	out *bufio.Writer
}

// NewWriter starts an export.
func NewWriter(w io.Writer) *Writer { return &Writer{bufio.NewWriter(w)} }

// Entry writes the next entry. Its content may be empty.
func (w *Writer) Entry(leaf, content string) error {
	if content != "" {
		content = `,"content":` + content
	}
	_, err := w.out.WriteString(`{"leaf":` + leaf + content + "}\n")
	return err
}

// Finish ends the export with the checkpoint that covers it.
func (w *Writer) Finish(checkpoint string) error {
	if _, err := w.out.Write(append(canonjson.AppendString([]byte(`{"checkpoint":`), checkpoint), "}\n"...)); err != nil {
		return err
	}
	return w.out.Flush()
}
