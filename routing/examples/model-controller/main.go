// Command model-controller gives each labelled Service a route at a host of its own, behind
// Authorino where the cluster requires that. It uses only the library's public API.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func main() {
	settings, err := readSettings(flag.CommandLine, os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "model-controller:", err)
		os.Exit(2)
	}
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)

	mgr, err := newManager(ctrl.GetConfigOrDie(), settings)
	if err == nil {
		err = mgr.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		logger.Error(err, "Stopped")
		os.Exit(1)
	}
}

func newManager(server *rest.Config, settings settings) (ctrl.Manager, error) {
	if err := routing.AddToScheme(scheme.Scheme); err != nil {
		return nil, err
	}
	mgr, err := ctrl.NewManager(server, ctrl.Options{
		Cache:                  cache.Options{DefaultLabelSelector: labels.SelectorFromSet(labels.Set{exposeLabel: "true"})},
		Metrics:                metricsserver.Options{BindAddress: settings.metricsAddress},
		HealthProbeBindAddress: settings.probeAddress,
	})
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping), addController(mgr, settings))
}
