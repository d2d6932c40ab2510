//go:build node && !unit

package kubelet_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// hack/isolate-node.sh gives the bridge this address, and routes the Services' range to it.
const (
	nodeName     = "node"
	nodeIP       = "10.200.0.1"
	podRange     = "10.200.0.0/24"
	serviceRange = "10.96.0.0/16"
)

var (
	gatewayAPI = flag.String("gateway-api", "", "Folder of the module sigs.k8s.io/gateway-api, for its CRDs.")
	dir        = os.Getenv("ISOLATED_NODE_DIR")
)

// TestMain stops nothing: every process ends with the namespaces.
func TestMain(m *testing.M) {
	flag.Parse()
	ctrl.SetLogger(logr.Discard())
	if err := setUp(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

func setUp(ctx context.Context) error {
	if dir == "" || os.Getppid() != 1 {
		return errors.New("a kubelet would change this machine's settings: run these tests with make test-node")
	}
	harness.Cluster = &cluster.Cluster{Dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig"), GatewayURL: "http://" + gatewayAddress}
	for _, step := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"start containerd", startContainerd},
		{"load the images", loadImages},
		{"start the control plane", startControlPlane},
		{"start the kubelet", startNode},
		{"serve DNS", serveDNS},
		{"start the gateway", startGateway},
		{"install the controllers", install},
	} {
		began := time.Now()
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
		fmt.Printf("%s: %.0f s\n", step.name, time.Since(began).Seconds())
	}
	return nil
}

// launch starts a program that runs for as long as the tests do.
func launch(program string, args ...string) (*process.Process, error) {
	command := exec.Command(program, args...)
	command.Dir, command.Env = dir, append(os.Environ(), "KUBECONFIG="+harness.Cluster.Kubeconfig)
	return process.Start(command, filepath.Join(dir, filepath.Base(program)+".log"))
}

// run returns a program's standard output, or an error with all of its output.
func run(ctx context.Context, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Stderr, command.Env = dir, &stderr, append(os.Environ(), "KUBECONFIG="+harness.Cluster.Kubeconfig)
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %q: %w\n%s%s", filepath.Base(program), args, err, out, &stderr)
	}
	return string(out), nil
}

func kubectl(ctx context.Context, args ...string) (string, error) {
	return run(ctx, process.Tool("kubectl"), args...)
}

// writeFiles takes paths below the node's folder.
func writeFiles(files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	return nil
}
