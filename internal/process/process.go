// Package process starts a controller: it reads the settings, builds the manager and runs it.
package process

import (
	"cmp"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	goruntime "runtime"
	"runtime/debug"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/kubeflowrouting/kubeflow-routing/internal/host"
	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	// A reconcile only talks to the API server, so one that takes this long is stuck.
	reconcileTimeout = time.Minute
	// The heap is mostly caches that live as long as the process, and Go's default would double it.
	gcPercent = 35
	// The leader renews the Lease this often. A standby tries to acquire it as often, plus a jitter of up to 120%.
	// The default is twice as long.
	leaseRetryPeriod = time.Second
)

// Program is what is particular to one controller.
type Program struct {
	// Name is the binary's name, and Lease the name of Kubeflow's lease.
	Name, Lease string
	AddToScheme func(*runtime.Scheme) error
	// Routing holds this controller's defaults.
	Routing routing.Settings
	// BindFlags defines the controller's own settings, with envflag.
	BindFlags func(*flag.FlagSet) error
	// Pods is the label selector of the pods to cache, which are cut down by [workload.TrimPod].
	Pods string
	// Cache limits what else the manager caches.
	Cache map[client.Object]cache.ByObject
	// Shrink, if set, is given each object that the manager is about to cache, except for pods.
	Shrink func(object any)
	// Setup adds the reconcilers.
	Setup func(ctrl.Manager, routing.Settings) error
	// SetupWebhooks, if set, adds the webhooks unless they are turned off.
	SetupWebhooks func(ctrl.Manager, routing.Settings) error
}

// Main runs the program until it is signalled, and exits with 2 for a bad setting or 1 for a failure.
func Main(program Program) {
	options, err := readOptions(flag.CommandLine, os.Args[1:], program)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", program.Name, err)
		os.Exit(2)
	}
	if options.version {
		fmt.Println(program.Name, thisBuild())
		return
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if options.pprofAddress == "" {
		goruntime.MemProfileRate = 0 // no one could read the samples, whose table takes memory
	}
	logger := zap.New(zap.UseFlagOptions(&options.log))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	if options.dryRun {
		os.Exit(dryRun(ctrl.SetupSignalHandler(), program, options))
	}

	mgr, err := newManager(program, options)
	if err == nil {
		logger.Info("Starting "+program.Name, "version", thisBuild().version, "commit", thisBuild().commit, "settings", settingsInForce(flag.CommandLine))
		err = mgr.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		logger.Error(err, "Stopped")
		os.Exit(1)
	}
}

func newManager(program Program, options *options) (*host.Manager, error) {
	scheme := clientgoscheme.Scheme
	if err := errors.Join(routing.AddToScheme(scheme), program.AddToScheme(scheme)); err != nil {
		return nil, fmt.Errorf("register types: %w", err)
	}
	pods, err := labels.Parse(program.Pods)
	if err != nil {
		return nil, fmt.Errorf("parse the pod selector: %w", err)
	}
	cached := map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: pods, Transform: workload.TrimPod}}
	maps.Copy(cached, program.Cache)
	shrink := func(object any) (any, error) {
		if program.Shrink != nil {
			program.Shrink(object)
		}
		return cache.TransformStripManagedFields()(object)
	}

	server, err := ctrl.GetConfig()
	if err != nil {
		return nil, fmt.Errorf("find the API server: %w", err)
	}
	server.UserAgent = program.Name
	mgr := host.Manager{CachedPods: pods, DefaultProbe: options.defaultProbe, LeaderElection: options.leaderElect}
	create := ctrl.NewManager
	if options.dryRun {
		create = preview.NewManager
	} else {
		mgr.LeaseNamespace = cmp.Or(options.leaseNamespace, podNamespace())
	}
	// Leader election gets its own client rate limit, so that a backlog of requests cannot make the leader lose
	// its Lease.
	leaseServer := *server
	if options.qps > 0 {
		server.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(float32(options.qps), options.burst)
	}
	tlsOptions := []func(*tls.Config){func(config *tls.Config) {
		if !options.http2 {
			config.NextProtos = []string{"http/1.1"}
		}
	}}
	options.webhook.TLSOpts = tlsOptions
	metrics := metricsserver.Options{BindAddress: options.metricsAddress, SecureServing: options.metricsSecure, TLSOpts: tlsOptions}
	if options.metricsSecure {
		metrics.FilterProvider = reviewScrapes
	}

	mgr.Manager, err = create(server, ctrl.Options{
		Scheme:                        scheme,
		Cache:                         cache.Options{ByObject: cached, DefaultTransform: shrink, ReaderFailOnMissingInformer: true},
		Controller:                    config.Controller{MaxConcurrentReconciles: options.workers, ReconciliationTimeout: reconcileTimeout},
		Metrics:                       metrics,
		PprofBindAddress:              options.pprofAddress,
		HealthProbeBindAddress:        options.probeAddress,
		WebhookServer:                 &drainingServer{Server: webhook.NewServer(options.webhook)},
		LeaderElection:                options.leaderElect,
		LeaderElectionID:              program.Lease,
		LeaderElectionNamespace:       options.leaseNamespace,
		LeaderElectionConfig:          &leaseServer,
		LeaderElectionReleaseOnCancel: true,
		RetryPeriod:                   new(leaseRetryPeriod),
	})
	if err != nil {
		return nil, fmt.Errorf("create the manager: %w", err)
	}
	errs := []error{mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping), program.Setup(mgr, options.routing)}
	if options.webhooks {
		errs = append(errs, program.SetupWebhooks(mgr, options.routing), mgr.AddReadyzCheck("webhooks", mgr.GetWebhookServer().StartedChecker()))
	}
	return &mgr, errors.Join(errs...)
}

// podNamespace is empty outside a cluster.
func podNamespace() string {
	name, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
	return strings.TrimSpace(string(name))
}
