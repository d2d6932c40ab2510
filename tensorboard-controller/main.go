// Command tensorboard-controller runs Kubeflow Tensorboards.
package main

import (
	"github.com/kubeflowrouting/kubeflow-routing/internal/process"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/internal/tensorboard"
)

func main() {
	options := tensorboard.DefaultOptions()
	process.Main(process.Program{
		Name:        tensorboard.Component,
		Lease:       "kubeflow-tensorboard-controller",
		AddToScheme: v1alpha1.AddToScheme,
		Routing:     routing.DefaultSettings(),
		BindFlags:   options.BindFlags,
		Pods:        tensorboard.NameLabel,
		Setup:       options.Setup,
	})
}
