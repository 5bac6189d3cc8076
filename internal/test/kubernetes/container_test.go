// Package kubernetes_test checks the files in docs/deploy. accept.sh, which needs more than Go, does the rest.
package kubernetes_test

import (
	"os"
	"strings"
	"testing"
)

// A default would hide the builder's own value, and put one machine's binary in another's image.
func TestTheBuilderChoosesTheArchitecture(t *testing.T) {
	text, err := os.ReadFile("../../../docs/deploy/Containerfile")
	if err != nil || !strings.Contains(strings.Join(strings.Fields(string(text)), " "), " ARG TARGETARCH COPY ") {
		t.Errorf("TARGETARCH must be declared with no default: %v", err)
	}
}
