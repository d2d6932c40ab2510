// Package options looks a Workspace's choices up in its kind.
package options

import (
	"fmt"
	"slices"

	"github.com/kubeflowrouting/kubeflow-routing/internal/urlpath"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// Choice is a Workspace with its kind and the options that it names. Redirects are not followed.
type Choice struct {
	Workspace *v1beta1.Workspace
	Kind      *v1beta1.WorkspaceKind
	// Image and Pod are nil if the kind lacks them.
	Image *v1beta1.ImageOption
	Pod   *v1beta1.PodOption
}

// Choose looks up the Workspace's options.
func Choose(workspace *v1beta1.Workspace, kind *v1beta1.WorkspaceKind) Choice {
	chosen, offered := workspace.Spec.PodTemplate.Options, kind.Spec.PodTemplate.Options
	return Choice{
		Workspace: workspace, Kind: kind,
		Image: find(offered.ImageConfig.Values, func(o v1beta1.ImageOption) bool { return o.ID == chosen.ImageConfig }),
		Pod:   find(offered.PodConfig.Values, func(o v1beta1.PodOption) bool { return o.ID == chosen.PodConfig }),
	}
}

// ImagePort returns the chosen image's port of that id, or nil.
func (c Choice) ImagePort(id v1beta1.PortID) *v1beta1.ImagePort {
	if c.Image == nil {
		return nil
	}
	return find(c.Image.Spec.Ports, func(port v1beta1.ImagePort) bool { return port.ID == id })
}

// Path is where the port answers behind the gateway, or empty if the chosen image lacks it.
func (c Choice) Path(id v1beta1.PortID) string {
	if c.ImagePort(id) == nil {
		return ""
	}
	return urlpath.Workspace(c.Workspace.Namespace, c.Workspace.Name, string(id))
}

// Status tells where the options' redirects lead, and what is wrong with the first that is broken.
func (c Choice) Status() (v1beta1.OptionsStatus, error) {
	chosen := c.Workspace.Spec.PodTemplate.Options
	image, imageErr := Images(c.Kind).Follow(chosen.ImageConfig)
	pod, err := Pods(c.Kind).Follow(chosen.PodConfig)
	if imageErr != nil {
		err = imageErr
	}
	if err != nil {
		err = fmt.Errorf("in WorkspaceKind %s, %w", c.Kind.Name, err)
	}
	return v1beta1.OptionsStatus{ImageConfig: image, PodConfig: pod}, err
}

// KindPort returns the kind's port of that id, or nil.
func KindPort(kind *v1beta1.WorkspaceKind, id v1beta1.PortID) *v1beta1.Port {
	return find(kind.Spec.PodTemplate.Ports, func(port v1beta1.Port) bool { return port.ID == id })
}

func find[T any](items []T, is func(T) bool) *T {
	if i := slices.IndexFunc(items, is); i >= 0 {
		return &items[i]
	}
	return nil
}
