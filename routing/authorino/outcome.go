package authorino

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// Authorino gives these reasons for Ready=False while it starts or reconciles.
var passingReasons = []string{"", "Reconciling", "Unknown"}

// readiness is Ready once Authorino enforces the AuthConfig on the hosts. The status has no
// observedGeneration, so only its list of hosts shows that it is stale.
func readiness(config *unstructured.Unstructured, hosts []string) publish.Outcome {
	ready := readyCondition(config)
	summary := untyped.Field[map[string]any](config.Object, "status", "summary")
	stale := summary != nil && slices.ContainsFunc(hosts, func(host string) bool { return !slices.Contains(hostsReady(config), any(host)) })
	status, said := untyped.Field[string](ready, "status"), untyped.Field[string](ready, "reason")
	switch {
	case status == "True" && !stale:
		return publish.Outcome{State: publish.Ready}
	case status == "False" && !slices.Contains(passingReasons, said):
		return publish.Outcome{State: publish.Refused, Reason: reason.AuthConfigNotReady, Message: strings.TrimSpace(
			"Authorino reports Ready=False (" + said + ") for AuthConfig " + config.GetName() + ". " + untyped.Field[string](ready, "message"))}
	}
	return publish.Outcome{State: publish.Pending, Reason: reason.AwaitingAuthorino, Message: "Authorino has not reported AuthConfig " + config.GetName() + " ready yet. If that lasts, check that it selects AUTHORINO_LABEL"}
}

func readyCondition(config *unstructured.Unstructured) any {
	for _, condition := range untyped.Field[[]any](config.Object, "status", "conditions") {
		if untyped.Field[string](condition, "type") == "Ready" {
			return condition
		}
	}
	return nil
}

func hostsReady(config *unstructured.Unstructured) []any {
	return untyped.Field[[]any](config.Object, "status", "summary", "hostsReady")
}

func hasHosts(config *unstructured.Unstructured, hosts []string) bool {
	return slices.Equal(untyped.Field[[]any](config.Object, "spec", "hosts"), untyped.List(hosts...))
}

// hasConditions is false for an AuthConfig that no Authorino has seen, such as a restored one.
func hasConditions(config *unstructured.Unstructured) bool {
	return len(untyped.Field[[]any](config.Object, "status", "conditions")) > 0
}

// failure turns an error into an outcome, and returns the error again if a retry can help.
func failure(err error) (publish.Outcome, error) {
	found := fault.Of(err, reason.AuthConfigRejected)
	if found.Lasting {
		return publish.Outcome{State: publish.Refused, Reason: found.Reason, Message: err.Error()}, found.Retry
	}
	return publish.Outcome{State: publish.Pending, Reason: found.Reason, Message: err.Error()}, found.Retry
}
