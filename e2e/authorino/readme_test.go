//go:build authorino

package authorino_test

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

func TestTheExampleWorksAsItsREADMESays(t *testing.T) {
	readme, err := os.ReadFile(process.Root(example, "README.md"))
	harness.Must(t, err)
	find := func(pattern string) string {
		found := regexp.MustCompile(pattern).FindSubmatch(readme)
		if found == nil {
			t.Fatalf("the README has no %s", pattern)
		}
		return string(found[1])
	}
	create(t, "%s", find("(?s)```yaml\n(apiVersion: security.*?)```"))
	create(t, "{apiVersion: v1, kind: Service, metadata: {namespace: default, name: iris}, spec: {ports: [{name: http, port: 8080}]}}")

	controller := exec.Command("sh", "-c", "exec env "+find(`(?m)^(.* bin/model-controller)$`))
	controller.Dir = process.Root()
	startAsController(t, controller)
	commands := exec.Command("sh", "-ec", find("(?s)\n(kubectl label .*?)```"))
	commands.Env = []string{"KUBECONFIG=" + harness.Cluster.Kubeconfig, "HOME=" + t.TempDir(), "PATH=" + process.Tool("")}
	output := strings.Fields(harness.Output(t, commands))

	m := model{t, "default", "iris", find("Host: ([a-z.]+)")}
	m.await("Published", "", true)
	m.check(output[len(output)-1], http.StatusOK)
	m.check(tokenOf(t, "default", "default"), http.StatusForbidden)
	m.check("", http.StatusUnauthorized)
}
