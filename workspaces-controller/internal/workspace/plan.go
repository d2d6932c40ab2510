package workspace

import (
	"fmt"

	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

// The reasons of problems that someone must correct, and that make the state Error.
const (
	reasonInvalidName    = "InvalidName"
	reasonInvalidSpec    = "InvalidSpec"
	reasonKindNotFound   = "KindNotFound"
	reasonInvalidKind    = "InvalidKind"
	reasonInvalidOption  = "InvalidOption"
	reasonAccountTaken   = "ServiceAccountTaken"
	reasonDuplicateChild = "DuplicateChildren"
)

var configurationReasons = []string{reasonInvalidName, reasonInvalidSpec, reasonKindNotFound, reasonInvalidKind, reasonInvalidOption, reasonAccountTaken, reasonDuplicateChild}

// plan is what a Workspace and its kind ask for, as far as that can be known.
type plan struct {
	// Choice has an empty kind in place of one that is missing or unreadable.
	options.Choice
	redirects v1beta1.OptionsStatus
	// buildable says that both options exist and that the Workspace can have children.
	buildable bool
}

func planFor(workspace *v1beta1.Workspace, kind *v1beta1.WorkspaceKind, report *reconciler.Report) plan {
	p := plan{Choice: options.Choose(workspace, &v1beta1.WorkspaceKind{})}
	switch err := workload.CheckOwnerName(workspace.Name); {
	case err != nil:
		report.Warn(reasonInvalidName, err.Error())
	case kind == nil:
		report.Warn(reasonKindNotFound, fmt.Sprintf("spec.kind is %q, and that WorkspaceKind does not exist", workspace.Spec.Kind))
	case kind.Spec.Unreadable() != "":
		p.Kind = kind
		report.Warn(reasonInvalidKind, fmt.Sprintf("WorkspaceKind %s cannot be read: %s", kind.Name, kind.Spec.Unreadable()))
	default:
		p.Choice = options.Choose(workspace, kind)
		p.buildable = p.Image != nil && p.Pod != nil
		if p.redirects, err = p.Status(); err != nil {
			report.Warn(reasonInvalidOption, err.Error())
		}
	}
	if cause := workspace.Spec.Unreadable(); cause != "" {
		p.buildable = false
		report.Warn(reasonInvalidSpec, "spec cannot be read: "+cause)
	}
	return p
}

func (p plan) reportInvalidKind(err error, report *reconciler.Report) {
	report.Warn(reasonInvalidKind, fmt.Sprintf("in WorkspaceKind %s, %v", p.Kind.Name, err))
}
