package library_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const createOrUpdateExample = "routing/examples/create-or-update"

// In its own module the example's test has the minimum versions. From here it has those of this module.
func TestCreateOrUpdateWorksAtTheNewestVersions(t *testing.T) {
	command := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-v", repository+"/"+createOrUpdateExample)
	command.Dir = process.Root("e2e")
	if out := harness.Output(t, command); !strings.Contains(out, "--- PASS: TestCreateOrUpdate") {
		t.Errorf("the test did not run:\n%s", out)
	}
}

func TestTheGuideToCopyingFieldsQuotesItsExample(t *testing.T) {
	quoted := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(read(t, "docs/guides/copy-fields.md"))
	if quoted == nil || !strings.Contains(read(t, createOrUpdateExample, "routes.go"), quoted[1]) {
		t.Errorf("routes.go does not have the guide's first block: %q", quoted)
	}
}
