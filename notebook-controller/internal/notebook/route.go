package notebook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	rewriteAnnotation = "notebooks.kubeflow.org/http-rewrite-uri"
	headersAnnotation = "notebooks.kubeflow.org/http-headers-request-set"

	servicePort = 80

	maxHeadersAnnotationSize = 32 << 10
	maxAnnotatedHeaders      = 64
)

// desiredService follows the template that is live, which may be older than the Notebook's spec.
func desiredService(notebook *v1beta1.Notebook, live *corev1.PodTemplateSpec) expose.Service {
	target := int32(defaultPort)
	if ports := live.Spec.Containers[0].Ports; len(ports) > 0 {
		target = ports[0].ContainerPort
	}
	return expose.Service{
		Name: notebook.Name,
		// A Workspace's pod has selectorLabel too. Under Kubeflow's controller, a label on the
		// Notebook could give NameLabel another value.
		Selector: map[string]string{selectorLabel: notebook.Name, NameLabel: cmp.Or(live.Labels[NameLabel], notebook.Name)},
		Ports:    []corev1.ServicePort{expose.HTTPPort(notebook.Name, servicePort, intstr.FromInt32(target))},

		DefaultProbe: diagnosis.HasDefaultProbe(live),
	}
}

// desiredRoute skips invalid annotations, and warns about them. If it refused the route, the previous
// one would stay in place, and might set the very header that is refused.
func desiredRoute(notebook *v1beta1.Notebook, settings routing.Settings, warn warnFunc) routing.Route {
	rule := routing.Rule{Prefix: routing.NotebookPath(notebook.Namespace, notebook.Name), Port: servicePort}
	settings.GatewayFeatures = nil // the annotation is right, and its server needs it, so the route is refused instead
	try := func(annotation string, changed routing.Rule) {
		if err := changed.Check(settings); err != nil {
			warn("InvalidAnnotation", fmt.Sprintf("Ignoring in annotation %s: %v", annotation, err))
			return
		}
		rule = changed
	}

	if rewrite := strings.TrimSpace(notebook.Annotations[rewriteAnnotation]); rewrite != "" {
		changed := rule
		changed.Rewrite = rewrite
		try(rewriteAnnotation, changed)
	}
	headers, err := parseHeaders(notebook.Annotations[headersAnnotation])
	if err != nil {
		warn("InvalidAnnotation", fmt.Sprintf("Ignoring annotation %s: %v", headersAnnotation, err))
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		changed := rule
		changed.Headers.Set = map[string]string{name: headers[name]}
		maps.Copy(changed.Headers.Set, rule.Headers.Set)
		try(headersAnnotation, changed)
	}
	return routing.Route{Name: routeName(client.ObjectKeyFromObject(notebook)), Rules: []routing.Rule{rule}}
}

func parseHeaders(text string) (map[string]string, error) {
	if text = strings.TrimSpace(text); text == "" {
		return map[string]string{}, nil
	}
	if len(text) > maxHeadersAnnotationSize {
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d", len(text), maxHeadersAnnotationSize)
	}
	var headers map[string]string
	if err := json.Unmarshal([]byte(text), &headers); err != nil {
		return nil, fmt.Errorf(`it must be a JSON object of strings, such as {"X-Name":"value"}: %w`, err)
	}
	if len(headers) > maxAnnotatedHeaders {
		return nil, fmt.Errorf("it has %d headers, and the limit is %d", len(headers), maxAnnotatedHeaders)
	}
	return headers, nil
}
