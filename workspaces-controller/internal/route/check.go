package route

import (
	"errors"
	"strings"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// anyWorkspace stands for the name and namespace of a Workspace that a kind may have later.
const anyWorkspace = "example"

// CheckHeaders returns why a port with these headers would get no route, or nil. Its field paths
// start inside the port's requestHeaders.
func CheckHeaders(headers routing.Headers, settings routing.Settings) error {
	if !expose.IsRouting(settings) {
		return nil
	}
	err := routing.Rule{Prefix: "/" + anyWorkspace, Headers: headers}.Check(settings)
	all, ok := errors.AsType[utilerrors.Aggregate](err)
	if !ok {
		return err
	}
	for _, one := range all.Errors() {
		if invalid, ok := errors.AsType[*field.Error](one); ok {
			invalid.Field = strings.TrimPrefix(invalid.Field, "headers.")
		}
	}
	return all
}

// CheckPorts returns why an image's ports would not fit in one route, or nil.
func CheckPorts(ports []v1beta1.ImagePort, settings routing.Settings) error {
	if !expose.IsRouting(settings) {
		return nil
	}
	route := routing.Route{Name: anyWorkspace}
	for _, port := range ports {
		route.Rules = append(route.Rules, routing.Rule{Prefix: "/" + string(port.ID), Service: anyWorkspace, Port: port.Port})
	}
	return route.Check(settings)
}
