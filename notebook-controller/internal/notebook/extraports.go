package notebook

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	// Like any key with "notebook" in it, this one never reaches the pod, so an edit restarts nothing.
	extraPortsAnnotation = "notebooks.kubeflow.org/extra-ports"
	keepPrefixOption     = "keep-prefix"

	// An HTTPRoute holds 16 rules, of which the server and each port take up to three. The limit is the same
	// on every back end, so that switching back ends never removes a port.
	maxExtraPorts = 4
	// A tenant's annotation can have thousands of items.
	maxReportedPorts = 5
)

var spacedColon = regexp.MustCompile(`\s*:\s*`)

// withExtraPorts adds the annotation's ports to the server's Service and route. It leaves out what is
// wrong there, with one warning, so that the server stays reachable.
func withExtraPorts(
	notebook *v1beta1.Notebook, service expose.Service, route routing.Route, allowed portList, settings routing.Settings, warn warnFunc,
) (expose.Service, routing.Route) {
	served := map[int32]routing.Rule{}
	serve := func(item string) error {
		rule, err := extraRule(notebook, item)
		if err != nil {
			return err
		}
		if earlier, found := served[rule.Port]; found {
			if earlier.Rewrite != rule.Rewrite {
				return fmt.Errorf("port %d is listed both with and without :%s, and the first counts", rule.Port, keepPrefixOption)
			}
			return nil
		}
		if err := checkExtraPort(rule.Port, service.Ports[0].TargetPort.IntVal, allowed, len(served)); err != nil {
			return err
		}
		// For a gateway that cannot strip a prefix, the whole route would be refused.
		if err := rule.Check(settings); err != nil {
			return fmt.Errorf("port %d cannot be routed: %w", rule.Port, err)
		}
		served[rule.Port] = rule
		return nil
	}

	var causes []string
	for _, item := range listItems(spacedColon.ReplaceAllString(notebook.Annotations[extraPortsAnnotation], ":")) {
		err := serve(item)
		if err != nil && len(causes) < maxReportedPorts && !slices.Contains(causes, err.Error()) {
			causes = append(causes, err.Error())
		}
	}
	if len(causes) > 0 {
		warn("InvalidAnnotation", fmt.Sprintf("Ignoring in annotation %s: %s", extraPortsAnnotation, strings.Join(causes, "; ")))
	}
	// Another order in the annotation is no reason to write.
	for _, port := range slices.Sorted(maps.Keys(served)) {
		service.Ports = append(slices.Clip(service.Ports), extraServicePort(notebook.Name, port))
		route.Rules = append(slices.Clip(route.Rules), served[port])
	}
	return service, route
}

func checkExtraPort(port, serverPort int32, allowed portList, alreadyServed int) error {
	switch {
	case port == serverPort:
		return fmt.Errorf("port %d is the server's own", port)
	case len(allowed) == 0:
		return fmt.Errorf("port %d is not allowed, as the operator has listed none in ALLOWED_EXTRA_PORTS", port)
	case !slices.Contains(allowed, port):
		return fmt.Errorf("port %d is not among ALLOWED_EXTRA_PORTS (%s)", port, allowed)
	case alreadyServed == maxExtraPorts:
		return fmt.Errorf("port %d is beyond the limit of %d extra ports", port, maxExtraPorts)
	}
	return nil
}

// extraRule reads an item of the annotation, such as 4040 or 8501:keep-prefix.
func extraRule(notebook *v1beta1.Notebook, item string) (routing.Rule, error) {
	number, option, hasOption := strings.Cut(item, ":")
	port, err := parsePort(number)
	if err != nil {
		return routing.Rule{}, err
	}
	rule := routing.Rule{Prefix: fmt.Sprintf("%sports/%d/", routing.NotebookPath(notebook.Namespace, notebook.Name), port), Port: port}
	switch {
	case !hasOption:
		rule.Rewrite = "/"
	case !strings.EqualFold(option, keepPrefixOption):
		return routing.Rule{}, fmt.Errorf("port %d has the option %.20q, and the only one is %s", port, option, keepPrefixOption)
	}
	return rule, nil
}

func extraServicePort(notebook string, port int32) corev1.ServicePort {
	suffix := strconv.Itoa(int(port))
	if suffix == notebook {
		suffix += "-extra" // the server's port is named after the Notebook
	}
	return expose.HTTPPort(suffix, port, intstr.FromInt32(port))
}
