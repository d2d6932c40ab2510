//go:build istio

// Package istiod runs Istio's real control plane beside a local cluster: it validates Istio's objects,
// injects sidecars, deploys waypoints and serves each proxy's configuration. No proxy runs.
package istiod

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const namespace = "istio-system"

// Istiod is a running control plane.
type Istiod struct {
	*process.Process
	// HTTPAddress serves the debug pages, and XDSAddress the proxies' configuration.
	HTTPAddress, XDSAddress string

	cluster *cluster.Cluster
	assets  string
}

// Start runs istiod with ambient mode on, until the cluster stops. The folder that ISTIO_ASSETS names
// holds the program and its rendered chart.
func Start(ctx context.Context, c *cluster.Cluster) (*Istiod, error) {
	d := &Istiod{HTTPAddress: process.FreeAddress(), XDSAddress: process.FreeAddress(), cluster: c, assets: os.Getenv("ISTIO_ASSETS")}
	text, err := os.ReadFile(filepath.Join(d.assets, "chart.yaml"))
	if err != nil {
		return nil, fmt.Errorf("read Istio's chart from ISTIO_ASSETS (make test-mesh provides it): %w", err)
	}
	chart, err := cluster.Decode(strings.NewReader("{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + "}}\n---\n" + string(text)))
	if err != nil {
		return nil, err
	}
	if err := d.createSettings(ctx, chart); err != nil {
		return nil, err
	}
	c.OnStop(func() error { d.kill(); return nil })
	if err := d.Restart(ctx, true); err != nil {
		return nil, err
	}
	return d, d.registerWebhooks(ctx, chart)
}

func (d *Istiod) createSettings(ctx context.Context, chart []*unstructured.Unstructured) error {
	var errs []error
	for _, object := range chart {
		if object.GetKind() == "Namespace" || object.GetKind() == "ConfigMap" {
			errs = append(errs, d.cluster.Client.Create(ctx, object))
		}
	}
	return errors.Join(errs...)
}

// Restart starts istiod afresh on the same addresses, with or without ambient mode.
func (d *Istiod) Restart(ctx context.Context, ambient bool) error {
	d.kill()
	command := exec.Command(filepath.Join(d.assets, "pilot-discovery"), "discovery", "--kubeconfig="+d.cluster.Kubeconfig,
		"--httpAddr="+d.HTTPAddress, "--grpcAddr="+d.XDSAddress, "--httpsAddr=", "--secureGRPCAddr=", "--monitoringAddr=", "--ctrlz_port=0")
	command.Dir = d.cluster.Dir
	command.Env = []string{
		"CLOUD_PLATFORM=none", "POD_NAMESPACE=" + namespace, fmt.Sprint("PILOT_ENABLE_AMBIENT=", ambient),
		"ENABLE_CA_SERVER=false", "PILOT_CERT_PROVIDER=none", "ENABLE_LEADER_ELECTION=false",
		"VALIDATION_WEBHOOK_CONFIG_NAME=", "INJECTION_WEBHOOK_CONFIG_NAME=",
		// Each look at a proxy's configuration is a new connection.
		"PILOT_MAX_REQUESTS_PER_SECOND=1000",
	}
	var err error
	if d.Process, err = process.Start(command, filepath.Join(d.cluster.Dir, "istiod.log")); err != nil {
		return err
	}
	return d.Await(ctx, func() bool { return cluster.AnswersOK(ctx, "http://"+d.HTTPAddress+"/ready") })
}

func (d *Istiod) kill() {
	if d.Process != nil {
		d.Kill()
	}
}

// SetSidecarHBONE sets ISTIO_META_ENABLE_HBONE in the mesh's configuration, for the sidecars of new pods.
func (d *Istiod) SetSidecarHBONE(ctx context.Context, on bool) error {
	settings := &corev1.ConfigMap{}
	if err := d.cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "istio"}, settings); err != nil {
		return err
	}
	var mesh map[string]any
	if err := yaml.Unmarshal([]byte(settings.Data["mesh"]), &mesh); err != nil {
		return err
	}
	if err := unstructured.SetNestedField(mesh, fmt.Sprint(on), "defaultConfig", "proxyMetadata", "ISTIO_META_ENABLE_HBONE"); err != nil {
		return err
	}
	text, err := yaml.Marshal(mesh)
	if err != nil {
		return err
	}
	settings.Data["mesh"] = string(text)
	return d.cluster.Client.Update(ctx, settings)
}
