// Package route says where a Workspace's ports answer.
package route

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/podtemplate"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/render"
)

// Rules returns a rule, without its Service, for each port of the chosen image that the kind lists.
func Rules(choice options.Choice) ([]routing.Rule, error) {
	renderer := render.New(choice.Path)
	var rules []routing.Rule
	for _, served := range choice.Image.Spec.Ports {
		port := options.KindPort(choice.Kind, served.ID)
		if port == nil {
			continue
		}
		headers, err := RenderHeaders(renderer, port.HTTPProxy.RequestHeaders)
		if err != nil {
			return nil, fmt.Errorf("spec.podTemplate.ports[%s].httpProxy.requestHeaders.%w", port.ID, err)
		}
		rule := routing.Rule{Prefix: choice.Path(port.ID), Port: served.Port, Headers: headers}
		if port.HTTPProxy.RemovePathPrefix {
			rule.Rewrite = "/"
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// RenderHeaders executes the templates in a port's header values.
func RenderHeaders(renderer *render.Renderer, templates v1beta1.RequestHeaders) (routing.Headers, error) {
	headers := routing.Headers{Set: maps.Clone(templates.Set), Add: maps.Clone(templates.Add), Remove: slices.Clone(templates.Remove)}
	if err := renderValues(renderer, headers.Set); err != nil {
		return routing.Headers{}, fmt.Errorf("set%w", err)
	}
	if err := renderValues(renderer, headers.Add); err != nil {
		return routing.Headers{}, fmt.Errorf("add%w", err)
	}
	return headers, nil
}

func renderValues(renderer *render.Renderer, values map[string]string) (err error) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name], err = renderer.Render(values[name]); err != nil {
			return fmt.Errorf("[%s]: %w", name, err)
		}
	}
	return nil
}

// ServicePorts follows the stored pod template, which may be older than the kind.
func ServicePorts(template *corev1.PodTemplateSpec) []corev1.ServicePort {
	var ports []corev1.ServicePort
	for _, container := range template.Spec.Containers {
		if container.Name != podtemplate.Container {
			continue
		}
		for _, port := range container.Ports {
			number := port.ContainerPort
			ports = append(ports, expose.HTTPPort(strconv.Itoa(int(number)), number, intstr.FromInt32(number)))
		}
	}
	return ports
}

// Serves reports whether every rule leads to one of the ports.
func Serves(ports []corev1.ServicePort, rules []routing.Rule) bool {
	return !slices.ContainsFunc(rules, func(rule routing.Rule) bool {
		return !slices.ContainsFunc(ports, func(port corev1.ServicePort) bool { return port.Port == rule.Port })
	})
}
