// Package cluster runs a real control plane and gateway on loopback, without containers: etcd,
// kube-apiserver, kube-controller-manager and Traefik. The node package stands in for the kubelet.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

const controlPlaneTimeout = 2 * time.Minute

// Options are the optional parts of a cluster.
type Options struct {
	// Types registers more kinds with [Cluster.Client].
	Types []func(*runtime.Scheme) error
	// WithoutMesh leaves out Istio's and the Gateway API's CRDs, and the gateway.
	WithoutMesh bool
	// WithoutControllerManager and WithoutTraefik leave out programs that would share the processors.
	WithoutControllerManager, WithoutTraefik bool
	// ForIstiod leaves out Traefik, and has kube-controller-manager write the EndpointSlices that
	// istiod reads. The cluster then also starts in a network namespace that has only loopback.
	ForIstiod bool
	// Isolated lets a cluster with Traefik start in such a namespace.
	Isolated bool
	// TraefikFlags are added to Traefik's own.
	TraefikFlags []string
	// Issuer is that of ServiceAccount tokens, and so the API server's audience. Default its address.
	Issuer string
	// RefuseEncodedSlashes has Traefik answer 400 to a path with %2F, which it would decode in a rewrite.
	RefuseEncodedSlashes bool
	// AggregateRoles has kube-controller-manager fill in the rules of aggregated ClusterRoles.
	AggregateRoles bool
	// WatchNodes has kube-controller-manager take a Node for lost once it has been silent for two seconds.
	WatchNodes bool
	// FeatureGates are the API server's, as in Name=true.
	FeatureGates string
	// StreamLists runs etcd 3.6, with which the API server streams the lists of informers. With 3.4 it refuses to.
	StreamLists bool
}

// Cluster is a running local cluster with our CRDs installed.
type Cluster struct {
	// Config and Client are the administrator's, and Kubeconfig is the path of the same.
	Config     *rest.Config
	Client     client.Client
	Kubeconfig string
	// GatewayURL is where Traefik listens, without a final slash.
	GatewayURL string
	// Dir holds the logs and every other file of the cluster, until it stops.
	Dir string
	// Checkout is where [Cluster.StartController] finds the binaries and their roles. Default this checkout.
	Checkout string
	// Environment is the API server and etcd.
	Environment *envtest.Environment

	audit auditLog
	stops []func() error
}

// Start returns a cluster that is ready for use. On failure it leaves nothing behind.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "kubeflow-routing-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Checkout: process.Root(), Dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig")}
	c.OnStop(func() error { return os.RemoveAll(dir) })

	controllers := "statefulset,deployment,replicaset,garbagecollector,namespace"
	if options.ForIstiod {
		controllers += ",serviceaccount,endpoint,endpointslice,endpointslicemirroring"
	}
	if options.AggregateRoles {
		controllers += ",clusterrole-aggregation"
	}
	if options.WatchNodes {
		controllers += ",nodelifecycle"
	}
	err = c.startAPIServer(options)
	if err == nil && !options.WithoutControllerManager {
		_, err = c.run("kube-controller-manager", "--kubeconfig="+c.Kubeconfig, "--secure-port=0", "--leader-elect=false",
			"--controllers="+controllers, "--kube-api-qps=200", "--kube-api-burst=400", "--node-monitor-period=500ms", "--node-monitor-grace-period=2s")
	}
	if err == nil && !options.WithoutMesh && !options.WithoutTraefik && !options.ForIstiod {
		err = c.startGateway(ctx, options)
	}
	if settings := routing.DefaultSettings(); err == nil && !options.WithoutMesh && !options.ForIstiod {
		// What Traefik does not stand for is only described.
		settings.UseGatewayAPI, settings.Waypoint = options.WithoutTraefik, "istio-system/waypoint"
		err = routingtest.CreateGateways(ctx, c.Config, settings)
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// OnStop adds a step to [Cluster.Stop], which runs the latest first.
func (c *Cluster) OnStop(stop func() error) { c.stops = append(c.stops, stop) }

// Stop ends every program of the cluster and removes its files.
func (c *Cluster) Stop() error {
	var errs []error
	for _, stop := range slices.Backward(c.stops) {
		errs = append(errs, stop())
	}
	c.stops = nil
	return errors.Join(errs...)
}

// RestartAPIServer stops the API server and starts it again on the same port and etcd. It returns
// once the new one is healthy.
func (c *Cluster) RestartAPIServer() error {
	server := c.Environment.ControlPlane.GetAPIServer()
	if err := server.Stop(); err != nil {
		return fmt.Errorf("stop the API server: %w", err)
	}
	return server.Start()
}

func (c *Cluster) startAPIServer(options Options) error {
	crds, err := filepath.Glob(process.Root("*-controller", "config", "crd", "bases"))
	if err != nil {
		return err
	}
	if c.Environment, err = NewEnvironment(crds...); err != nil {
		return err
	}
	if options.WithoutMesh {
		c.Environment.CRDDirectoryPaths = crds
	}
	c.Environment.BinaryAssetsDirectory = process.Tool("")
	if options.StreamLists {
		c.Environment.ControlPlane.Etcd = &envtest.Etcd{Path: process.Root(".tools", "etcd", "etcd")}
	}
	c.Environment.ControlPlaneStartTimeout, c.Environment.ControlPlaneStopTimeout = controlPlaneTimeout, controlPlaneTimeout
	c.Environment.CRDInstallOptions.MaxTime = controlPlaneTimeout
	// In a folder of envtest's choosing, the certificates would not outlast a restart.
	c.Environment.ControlPlane.GetAPIServer().CertDir = c.Dir
	server := c.Environment.ControlPlane.GetAPIServer().Configure()
	server.Set("service-cluster-ip-range", "10.96.0.0/16").Set("shutdown-watch-termination-grace-period", "1s")
	// As on OpenShift: an owner reference that blocks deletion needs rights on the owner's finalizers.
	server.Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	if options.Issuer != "" {
		server.Set("service-account-issuer", options.Issuer)
	}
	if options.FeatureGates != "" {
		server.Append("feature-gates", options.FeatureGates)
	}
	if options.ForIstiod || options.Isolated {
		server.Set("advertise-address", "10.0.0.1") // it would look for a default route; nothing connects to this
	}
	if options.ForIstiod {
		server.Disable("disable-admission-plugins") // a sidecar needs its pod to have a ServiceAccount
	}
	if err := c.audit.configure(c.Dir, server); err != nil {
		return err
	}

	c.OnStop(c.Environment.Stop)
	if c.Config, err = c.Environment.Start(); err != nil {
		return fmt.Errorf("start the API server (make tools installs it): %w", err)
	}
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(append(options.Types, clientgoscheme.AddToScheme, routing.AddToScheme)...)
	if err := types.AddToScheme(scheme); err != nil {
		return err
	}
	if c.Client, err = client.New(c.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	return os.WriteFile(c.Kubeconfig, c.Environment.KubeConfig, 0o600)
}

// run starts a program from environment.yml as the administrator, until the cluster stops.
func (c *Cluster) run(tool string, args ...string) (*process.Process, error) {
	command := exec.Command(process.Tool(tool), args...)
	command.Dir, command.Env = c.Dir, []string{"KUBECONFIG=" + c.Kubeconfig, "TMPDIR=" + os.TempDir()}
	running, err := process.Start(command, filepath.Join(c.Dir, tool+".log"))
	if err == nil {
		c.OnStop(func() error { running.Kill(); return nil })
	}
	return running, err
}
