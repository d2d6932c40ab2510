package trace

import (
	"context"
	"errors"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// webhook has what the mutating and the validating kind share.
type webhook struct {
	name   string
	client admissionv1.WebhookClientConfig
	rules  []admissionv1.RuleWithOperations
	policy *admissionv1.FailurePolicyType
	// vouched says that its configuration is marked as harmless.
	vouched bool
}

func (h webhook) blocks(group, resource string) bool {
	has := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*") || slices.Contains(list, "*/*")
	}
	return ptr.Deref(h.policy, admissionv1.Fail) == admissionv1.Fail &&
		slices.ContainsFunc(h.rules, func(rule admissionv1.RuleWithOperations) bool {
			return has(rule.APIGroups, group) && has(rule.Resources, resource)
		})
}

func (h webhook) blocksServers() bool {
	return slices.ContainsFunc(routes.Kinds, func(kind routes.Kind) bool { return h.blocks(kind.Group, strings.ToLower(kind.Kind)+"s") })
}

// checkWebhooks looks at those without which no server can be created or started.
func (s Survey) checkWebhooks(ctx context.Context, r *Report) {
	var mutating admissionv1.MutatingWebhookConfigurationList
	var validating admissionv1.ValidatingWebhookConfigurationList
	r.unread(stepWebhook, errors.Join(s.cluster.List(ctx, &mutating), s.cluster.List(ctx, &validating)))
	var all []webhook
	for _, configuration := range mutating.Items {
		for _, h := range configuration.Webhooks {
			all = append(all, webhook{h.Name, h.ClientConfig, h.Rules, h.FailurePolicy, mesh.IsMarkedHarmless(&configuration)})
		}
	}
	for _, configuration := range validating.Items {
		for _, h := range configuration.Webhooks {
			all = append(all, webhook{h.Name, h.ClientConfig, h.Rules, h.FailurePolicy, mesh.IsMarkedHarmless(&configuration)})
		}
	}
	for _, h := range all {
		if h.client.Service == nil && h.blocksServers() && !h.vouched {
			r.unknown(stepWebhook, "The webhook %s is called at a URL, so nothing shows that it answers", h.name)
		}
		if h.client.Service == nil || !h.blocksServers() && !h.blocks("", "pods") {
			continue
		}
		service := client.ObjectKey{Namespace: h.client.Service.Namespace, Name: h.client.Service.Name}
		ready, err := s.readyEndpoints(ctx, service, nil)
		why, fix := "Service "+service.String()+" has no ready endpoint", "Start its pods, or delete the webhook if its program was removed."
		if len(ready) > 0 {
			why, fix = "it has no caBundle", "Check that cert-manager and its CA injector run."
		}
		switch {
		case r.unread(stepWebhook, err) || len(ready) > 0 && len(h.client.CABundle) > 0:
		case h.blocksServers():
			r.broken(stepWebhook, "WebhookDown", 0, fix, "The webhook %s refuses every write, since %s", h.name, why)
		default:
			r.unknown(stepWebhook, "The webhook %s refuses the pods that it selects, since %s", h.name, why)
		}
	}
}
