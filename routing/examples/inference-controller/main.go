// Command inference-controller routes to model servers as KServe does: each Model gets a host of its
// own, a path on the shared host, a canary and a URL in its status.
//
// +groupName=serving.example.com
// +versionName=v1
package main

import (
	"errors"
	"flag"
	"log"
	"log/slog"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	settings := routing.DefaultSettings()
	domain := flag.String("domain", "", "Domain under which each model gets a host, as in models.example.com.")
	if err := settings.BindFlags(flag.CommandLine); err != nil {
		return err
	}
	if flag.Parse(); *domain == "" {
		return errors.New("set --domain, as in models.example.com")
	}
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err != nil {
		return err
	}
	if err := addController(mgr, settings, *domain); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
