// Command notebook-controller runs Kubeflow Notebooks.
package main

import (
	"github.com/kubeflowrouting/kubeflow-routing/internal/process"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/internal/notebook"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func main() {
	options := notebook.DefaultOptions()
	process.Main(process.Program{
		Name:        notebook.Component,
		Lease:       "kubeflow-notebook-controller",
		AddToScheme: v1beta1.AddToScheme,
		Routing:     routing.DefaultSettings(),
		BindFlags:   options.BindFlags,
		Pods:        notebook.NameLabel,
		Shrink: func(object any) {
			if owner, ok := object.(*v1beta1.Notebook); ok {
				owner.Spec.Pack()
			}
		},
		Setup: options.Setup,
	})
}
