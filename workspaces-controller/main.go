// Command workspaces-controller runs Kubeflow Notebooks v2: Workspaces and their WorkspaceKinds.
package main

import (
	"errors"
	"flag"

	"github.com/kubeflowrouting/kubeflow-routing/internal/process"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/admission"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/kind"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/workspace"
)

func main() {
	var controller workspace.Options
	var webhooks admission.Options
	settings := routing.DefaultSettings()
	settings.UseIstio = false // as in Kubeflow's controller
	process.Main(process.Program{
		Name:        workspace.Component,
		Lease:       "kubeflow-workspace-controller",
		AddToScheme: v1beta1.AddToScheme,
		Routing:     settings,
		BindFlags: func(flags *flag.FlagSet) error {
			return errors.Join(controller.BindFlags(flags), webhooks.BindFlags(flags))
		},
		Pods:  v1beta1.WorkspaceNameLabel,
		Cache: kind.Cache(),
		Shrink: func(object any) {
			if owner, ok := object.(*v1beta1.Workspace); ok {
				owner.Spec.DropText()
			}
		},
		Setup:         controller.Setup,
		SetupWebhooks: webhooks.Setup,
	})
}
