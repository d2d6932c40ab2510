package harness

import (
	"os"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// CodeBlock returns the rest of the example in a page of the docs that starts with the line.
func CodeBlock(t testing.TB, page, firstLine string) string {
	t.Helper()
	text, err := os.ReadFile(process.Root("docs", page))
	Must(t, err)
	_, rest, found := strings.Cut(string(text), "\n"+firstLine+"\n")
	if !found {
		t.Fatalf("%s has no example that starts with %q", page, firstLine)
	}
	block, _, _ := strings.Cut(rest, "```")
	return block
}
