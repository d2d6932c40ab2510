//go:build authorino

// Package authorino_test runs the example model-controller beside a real Authorino, and sends that the
// checks that Envoy would. Run it with make test-authorino.
package authorino_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const (
	kubeadmIssuer    = "https://kubernetes.default.svc.cluster.local"
	authorinoAddress = process.Loopback + ":50051"
	groupLabel       = "security.opendatahub.io/authorization-group"
	example          = "routing/examples/model-controller"
)

var checks authv3.AuthorizationClient

func TestMain(m *testing.M) { harness.MainWith(m, run) }

func run(m *testing.M) (code int, err error) {
	assets := os.Getenv("AUTHORINO_ASSETS")
	if assets == "" {
		return 0, errors.New("AUTHORINO_ASSETS is unset: run make test-authorino")
	}
	// Authorino listens on every address.
	if err := process.IsolateNetwork(); err != nil {
		return 0, err
	}
	ctx := context.Background()
	if harness.Cluster, err = cluster.Start(ctx, cluster.Options{ForIstiod: true, Issuer: kubeadmIssuer}); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, harness.Cluster.Stop()) }()
	for _, file := range []string{filepath.Join(assets, "manifests.yaml"), process.Root(example, "role.yaml"), "testdata/cluster.yaml"} {
		text, err := os.ReadFile(file)
		if err != nil {
			return 0, err
		}
		if err := harness.Cluster.Create(ctx, strings.NewReader(string(text))); err != nil {
			return 0, err
		}
	}
	established := exec.Command(process.Tool("kubectl"), "--kubeconfig="+harness.Cluster.Kubeconfig, "--cache-dir="+harness.Cluster.Dir,
		"wait", "--for=condition=Established", "crd/authconfigs.authorino.kuadrant.io", "crd/datascienceclusters.datasciencecluster.opendatahub.io")
	if output, err := established.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("wait for the CRDs: %w: %s", err, output)
	}
	if err := startAuthorino(ctx, filepath.Join(assets, "authorino")); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

func startAuthorino(ctx context.Context, program string) error {
	command := exec.Command(program, "server", "--ext-auth-http-port=0", "--oidc-http-port=0", "--metrics-addr=0", "--health-probe-addr=0",
		"--pprof-bind-address=0", "--auth-config-label-selector="+groupLabel+" in (default, second)")
	command.Env = []string{"KUBECONFIG=" + harness.Cluster.Kubeconfig}
	server, err := process.Start(command, filepath.Join(harness.Cluster.Dir, "authorino.log"))
	if err != nil {
		return err
	}
	harness.Cluster.OnStop(func() error { server.Kill(); return nil })
	if err := server.Await(ctx, func() bool { return process.Listening(authorinoAddress) }); err != nil {
		return err
	}
	connection, err := grpc.NewClient(authorinoAddress, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return err
	}
	harness.Cluster.OnStop(connection.Close)
	checks = authv3.NewAuthorizationClient(connection)
	return nil
}
