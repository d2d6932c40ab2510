// Command pvcviewer-controller runs Kubeflow PVCViewers.
package main

import (
	"github.com/kubeflowrouting/kubeflow-routing/internal/process"
	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/internal/pvcviewer"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func main() {
	options := pvcviewer.DefaultOptions()
	process.Main(process.Program{
		Name:        pvcviewer.Component,
		Lease:       "57a72bdf.kubeflow.org",
		AddToScheme: v1alpha1.AddToScheme,
		Routing:     routing.DefaultSettings(),
		BindFlags:   options.BindFlags,
		Pods:        pvcviewer.PodSelector,
		Shrink: func(object any) {
			if owner, ok := object.(*v1alpha1.PVCViewer); ok {
				owner.Spec.Pack()
			}
		},
		Setup:         options.Setup,
		SetupWebhooks: options.SetupWebhooks,
	})
}
