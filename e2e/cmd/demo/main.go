// Command demo runs a local cluster with the built controllers and the samples, until it is interrupted.
package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

func main() {
	ctrl.SetLogger(logr.Discard())
	// The signals stay caught, so that a second Ctrl-C cannot cut the clean-up short.
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx)
	interrupted := ctx.Err() != nil
	release()
	if err != nil && (!interrupted || !errors.Is(err, context.Canceled)) {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	// The mesh's CRDs are found through the module that requires them.
	if err := os.Chdir(process.Root("e2e")); err != nil {
		return err
	}
	fmt.Println("Starting etcd, kube-apiserver, kube-controller-manager and Traefik on loopback")
	local, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		return err
	}
	defer func() {
		fmt.Println("Stopping everything and removing", local.Dir)
		err = errors.Join(err, local.Stop())
	}()

	fmt.Println("Starting the stand-in node, which runs this machine's programs in place of containers")
	token := rand.Text()
	if err := node.Start(local, node.Options{ProgramFor: node.RealServers(token).Or(node.JupyterLab(token))}); err != nil {
		return err
	}
	if err := startControllers(ctx, local); err != nil {
		return err
	}
	if err := applySamples(ctx, local); err != nil {
		return err
	}
	fmt.Printf("\nTo use the cluster from another terminal:\n  export KUBECONFIG=%s\n  export PATH=%s:%s:$PATH\n", local.Kubeconfig, process.Root("bin"), process.Tool(""))
	fmt.Printf("  kubectl get notebooks\n  kubectl routing trace notebook/lab\nLogs are in %s. Ctrl-C ends the demo.\n\n", local.Dir)
	announceRoutes(ctx, local, token)
	return nil
}

func startControllers(ctx context.Context, local *cluster.Cluster) error {
	programs, err := filepath.Glob(process.Root("*-controller", "main.go"))
	if err != nil {
		return err
	}
	settings, err := local.AllowLeases(ctx, "kubeflow")
	if err != nil {
		return err
	}
	settings = append(settings, "USE_ISTIO=false", "USE_GATEWAY_API=true", "ROUTE_REMOVE_AUTHORIZATION=false")
	for _, program := range programs {
		name := filepath.Base(filepath.Dir(program))
		fmt.Println("Starting", name)
		controller, err := local.StartController(ctx, name, settings...)
		if err != nil {
			return err
		}
		local.OnStop(controller.Stop)
	}
	return nil
}

func applySamples(ctx context.Context, local *cluster.Cluster) error {
	samples, err := filepath.Glob(process.Root("e2e", "samples", "*.yaml"))
	if err != nil {
		return err
	}
	for _, sample := range samples {
		fmt.Println("Applying", filepath.Join("e2e", "samples", filepath.Base(sample)))
		text, err := os.ReadFile(sample)
		if err != nil {
			return err
		}
		if err := local.Create(ctx, bytes.NewReader(text)); err != nil {
			return err
		}
	}
	return nil
}
