package pvcviewer

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeflowrouting/kubeflow-routing/internal/urlpath"
	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	servicePort = 80
	// maxTimeout is below what either back end can express.
	maxTimeout = 10000 * time.Hour
)

var networkingField = field.NewPath("spec", "networking")

// networking is spec.networking without its invalid fields. If the controller refused a whole route for
// one bad field, the previous route would stay in place.
type networking struct {
	// path is empty if the viewer is not to be reachable.
	path    string
	target  intstr.IntOrString
	rewrite string
	timeout time.Duration
	// refused says why there is no path, if one was asked for.
	refused *field.Error
	// ignored lists the other fields that were left out.
	ignored field.ErrorList
}

func parseNetworking(viewer *v1alpha1.PVCViewer, allowed []string) networking {
	asked := viewer.Spec.Networking
	if asked = trimmed(asked); asked == (v1alpha1.Networking{}) {
		return networking{}
	}
	parsed := networking{target: intstr.FromInt32(servicePort)}
	ignore := func(name string, value any, cause string) {
		parsed.ignored = append(parsed.ignored, field.Invalid(networkingField.Child(name), value, cause))
	}

	if prefix, ok := allowedPrefix(asked.BasePrefix, allowed); ok {
		parsed.path = urlpath.PVCViewer(prefix, viewer.Namespace, viewer.Name)
	} else {
		parsed.refused = field.NotSupported(networkingField.Child("basePrefix"), asked.BasePrefix, allowed)
	}
	if cause := portProblem(asked.TargetPort); cause == "" {
		parsed.target = asked.TargetPort
	} else if asked.TargetPort != (intstr.IntOrString{}) {
		ignore("targetPort", asked.TargetPort.String(), cause)
	}
	if cause := ruleProblem(routing.Rule{Rewrite: asked.Rewrite}); cause == "" {
		parsed.rewrite = asked.Rewrite
	} else {
		ignore("rewrite", asked.Rewrite, cause)
	}
	timeout, err := time.ParseDuration(cmp.Or(asked.Timeout, "0s"))
	if err == nil && timeout <= maxTimeout && ruleProblem(routing.Rule{Timeout: timeout}) == "" {
		parsed.timeout = timeout
	} else {
		ignore("timeout", asked.Timeout, "must be a duration such as 30s or 5m, in whole milliseconds, from 0s to 10000h")
	}
	return parsed
}

// trimmed gives each field one spelling, and an unset field its zero value.
func trimmed(asked v1alpha1.Networking) v1alpha1.Networking {
	port := intstr.IntOrString{}
	if text := strings.ToLower(strings.TrimSpace(asked.TargetPort.String())); text != "" {
		port = intstr.Parse(text)
	}
	return v1alpha1.Networking{
		TargetPort: port,
		BasePrefix: strings.TrimSpace(asked.BasePrefix),
		Rewrite:    strings.TrimSpace(asked.Rewrite),
		Timeout:    strings.ToLower(strings.TrimSpace(asked.Timeout)),
	}
}

// allowedPrefix returns the operator's spelling, so that a tenant's text never becomes a path.
func allowedPrefix(asked string, allowed []string) (string, bool) {
	if asked = canonicalPrefix(asked); slices.Contains(allowed, asked) {
		return asked, true
	}
	if i := slices.IndexFunc(allowed, func(prefix string) bool { return strings.EqualFold(prefix, asked) }); i >= 0 {
		return allowed[i], true
	}
	return "", false
}

func canonicalPrefix(prefix string) string { return cmp.Or(strings.TrimRight(prefix, "/"), "/") }

func portProblem(port intstr.IntOrString) string {
	if port.Type == intstr.String {
		return strings.Join(validation.IsValidPortName(port.StrVal), ", ")
	}
	return strings.Join(validation.IsValidPortNum(port.IntValue()), ", ")
}

// ruleProblem returns why the routing library rejects the rule's paths or timeout, or "".
func ruleProblem(rule routing.Rule) string {
	rule.Prefix = cmp.Or(rule.Prefix, "/viewer") // a viewer whose prefix is refused still hears of its other fields
	err := rule.Check(routing.DefaultSettings())
	if err == nil {
		return ""
	}
	if all, ok := errors.AsType[utilerrors.Aggregate](err); ok {
		if invalid, ok := errors.AsType[*field.Error](all.Errors()[0]); ok {
			return invalid.Detail
		}
	}
	return err.Error()
}
