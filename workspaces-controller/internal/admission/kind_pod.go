package admission

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeflowrouting/kubeflow-routing/internal/urlpath"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/podtemplate"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/render"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/route"
)

// A kind is tried out on a Workspace of this name, in a namespace of the same.
const trialName = "example"

func portIDs(kind *v1beta1.WorkspaceKind) sets.Set[v1beta1.PortID] {
	ids := sets.New[v1beta1.PortID]()
	for _, port := range kind.Spec.PodTemplate.Ports {
		ids.Insert(port.ID)
	}
	return ids
}

func (f *findings) checkTemplates(kind *v1beta1.WorkspaceKind) {
	known, unknown := portIDs(kind), sets.New[v1beta1.PortID]()
	renderer := render.New(func(id v1beta1.PortID) string {
		if !known.Has(id) {
			unknown.Insert(id)
			return ""
		}
		return urlpath.Workspace(trialName, trialName, string(id))
	})
	try := func(at *field.Path, text string) {
		clear(unknown)
		if _, err := renderer.Render(text); err != nil {
			f.add(refuse, field.Invalid(at, text, err.Error()))
		} else if len(unknown) > 0 {
			f.add(warn, field.Invalid(at, text, fmt.Sprintf("httpPathPrefix gives nothing for %q, which is not in spec.podTemplate.ports", sets.List(unknown)[0])))
		}
	}
	tryAll := func(at *field.Path, texts map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			try(at.Key(name), texts[name])
		}
	}
	for _, variable := range kind.Spec.PodTemplate.ExtraEnv {
		try(templatePath.Child("extraEnv").Key(variable.Name).Child("value"), variable.Value)
	}
	for _, port := range kind.Spec.PodTemplate.Ports {
		tryAll(headersPath(port.ID).Child("set"), port.HTTPProxy.RequestHeaders.Set)
		tryAll(headersPath(port.ID).Child("add"), port.HTTPProxy.RequestHeaders.Add)
	}
}

func headersPath(id v1beta1.PortID) *field.Path {
	return templatePath.Child("ports").Key(string(id)).Child("httpProxy", "requestHeaders")
}

func imagePortsPath(id v1beta1.OptionID) *field.Path {
	return optionPath("imageConfig", id).Child("spec", "ports")
}

func (f *findings) checkImagePorts(kind *v1beta1.WorkspaceKind) {
	known := portIDs(kind)
	for _, image := range kind.Spec.PodTemplate.Options.ImageConfig.Values {
		numbers := sets.New[int32]()
		for _, port := range image.Spec.Ports {
			at := imagePortsPath(image.ID).Key(string(port.ID))
			if numbers.Has(port.Port) {
				f.add(refuse, field.Duplicate(at.Child("port"), port.Port))
			}
			if numbers.Insert(port.Port); !known.Has(port.ID) {
				f.add(refuse, field.Invalid(at.Child("id"), string(port.ID), "must be in spec.podTemplate.ports"))
			}
		}
	}
}

// checkRoutes finds what would leave a Workspace without a route: first in each port's headers, then
// in each image's number of ports.
func (f *findings) checkRoutes(kind *v1beta1.WorkspaceKind, settings routing.Settings) {
	renderer := render.New(func(id v1beta1.PortID) string { return urlpath.Workspace(trialName, trialName, string(id)) })
	add := func(at *field.Path, err error) {
		if err != nil {
			f.add(checkRoutes, field.Invalid(at, field.OmitValueType{}, err.Error()))
		}
	}
	for _, port := range kind.Spec.PodTemplate.Ports {
		// checkTemplates has reported a template that fails.
		if headers, err := route.RenderHeaders(renderer, port.HTTPProxy.RequestHeaders); err == nil {
			add(headersPath(port.ID), route.CheckHeaders(headers, settings))
		}
	}
	for _, image := range kind.Spec.PodTemplate.Options.ImageConfig.Values {
		add(imagePortsPath(image.ID), route.CheckPorts(image.Spec.Ports, settings))
	}
}

func (f *findings) checkExtraMounts(kind *v1beta1.KindPodTemplate) {
	names := sets.New[string]()
	for _, volume := range kind.ExtraVolumes {
		if names.Insert(volume.Name); podtemplate.IsOwnVolume(volume.Name) {
			f.add(warn, field.Invalid(templatePath.Child("extraVolumes").Key(volume.Name), volume.Name, "a Workspace's own volume of this name replaces it"))
		}
	}
	for _, mount := range kind.ExtraVolumeMounts {
		if !names.Has(mount.Name) && !podtemplate.IsOwnVolume(mount.Name) {
			f.add(warn, field.Invalid(templatePath.Child("extraVolumeMounts").Key(mount.MountPath), mount.Name,
				fmt.Sprintf("is left out, as there is no volume %q", mount.Name)))
		}
	}
}
