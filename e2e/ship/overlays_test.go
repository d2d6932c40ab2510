package ship_test

import (
	"maps"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

var (
	webhookKinds = []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}
	guardKinds   = []string{"EnvoyFilter", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}
)

func TestEveryOverlayIsValidAndRestricted(t *testing.T) {
	prepare(t)
	restricted := harness.Edit(t, "", harness.Namespace(t), func(n *corev1.Namespace) { n.Labels["pod-security.kubernetes.io/enforce"] = "restricted" }).Name
	admit := func(template corev1.PodTemplateSpec) error {
		template.Namespace, template.Name = restricted, "manager"
		return harness.Cluster.Client.Create(t.Context(), &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, client.DryRunAll)
	}
	harness.Eventually(t, func() error {
		err := admit(corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "plain", Image: "plain"}}}})
		return harness.Expect(err != nil && strings.Contains(err.Error(), "restricted"), "a plain pod gives %v", err)
	})

	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			var parts manifests
			for _, controller := range controllers {
				part := overlay(t, controller, mode)
				parts = append(parts, part...)
				deployment := typed[appsv1.Deployment](t, part.find(t, "Deployment", ""))
				harness.Must(t, admit(deployment.Spec.Template))
				checkBindings(t, part, deployment)
				checkWebhooks(t, part, deployment)
				if guards := part.only(guardKinds...); (len(guards) == 0) != (mode == "standalone") {
					t.Errorf("%s brings %d guards for the ingress", controller, len(guards))
				}
				if len(part.only(crdKind)) == 0 {
					t.Errorf("%s brings no CRD", controller)
				}
			}
			all := overlay(t, "", mode)
			if diff := cmp.Diff(byName(parts), byName(all)); diff != "" || len(parts) != len(all) {
				t.Errorf("the overlay of all four is not the sum of their own:\n%s", diff)
			}
			for _, crd := range all.only(crdKind) {
				if got := crd.GetAnnotations()["argocd.argoproj.io/sync-options"]; got != "Prune=false,Delete=false" {
					t.Errorf("%s has the sync options %q", crd.GetName(), got)
				}
				if got := crd.GetAnnotations()["kustomize.toolkit.fluxcd.io/prune"]; got != "disabled" {
					t.Errorf("Flux would prune %s: its annotation is %q", crd.GetName(), got)
				}
			}
			for _, namespace := range all.only("Namespace") {
				harness.Must(t, client.IgnoreAlreadyExists(harness.Cluster.Client.Create(t.Context(), namespace.DeepCopy(), client.FieldValidation("Strict"))))
			}
			// Every mode has the same CRDs, which the test of the installation applies.
			all.without(crdKind, "Namespace").create(t, client.DryRunAll)
		})
	}
}

func byName(objects manifests) map[string]map[string]any {
	named := map[string]map[string]any{}
	for _, object := range objects {
		named[nameOf(object)] = object.Object
	}
	return named
}

func nameOf(object *unstructured.Unstructured) string {
	return path.Join(object.GetKind(), object.GetNamespace(), object.GetName())
}

// The API server takes a binding to a role or an account that does not exist.
func checkBindings(t *testing.T, part manifests, deployment *appsv1.Deployment) {
	account := part.find(t, "ServiceAccount", deployment.Spec.Template.Spec.ServiceAccountName)
	want := []rbacv1.Subject{{Kind: "ServiceAccount", Name: account.GetName(), Namespace: deployment.Namespace}}
	for _, object := range part.only("RoleBinding", "ClusterRoleBinding") {
		binding := typed[rbacv1.RoleBinding](t, object)
		if role := part.find(t, binding.RoleRef.Kind, binding.RoleRef.Name); role.GetName() != binding.RoleRef.Name || !cmp.Equal(binding.Subjects, want) {
			t.Errorf("%s binds %v to %v", binding.Name, binding.RoleRef, binding.Subjects)
		}
	}
}

// No test has cert-manager or a Service proxy, so this follows the names from the API server to the pod.
func checkWebhooks(t *testing.T, part manifests, deployment *appsv1.Deployment) {
	pod := deployment.Spec.Template
	for _, object := range part.only(webhookKinds...) {
		service, certificate := typed[corev1.Service](t, part.find(t, "Service", "webhook-service")), part.find(t, "Certificate", "")
		want := map[string]any{
			"dnsNames":   []any{service.Name + "." + service.Namespace + ".svc"},
			"issuerRef":  map[string]any{"kind": "Issuer", "name": part.find(t, "Issuer", "").GetName()},
			"secretName": pod.Spec.Volumes[0].Secret.SecretName,
		}
		if diff := cmp.Diff(want, certificate.Object["spec"]); diff != "" {
			t.Errorf("the Certificate does not fit:\n%s", diff)
		}
		if got := object.GetAnnotations()["cert-manager.io/inject-ca-from"]; got != deployment.Namespace+"/"+certificate.GetName() {
			t.Errorf("%s takes its CA from %q", object.GetName(), got)
		}
		for _, webhook := range typed[admissionv1.ValidatingWebhookConfiguration](t, object).Webhooks {
			if called := webhook.ClientConfig.Service; called.Name != service.Name || called.Namespace != deployment.Namespace {
				t.Errorf("%s calls %s/%s", webhook.Name, called.Namespace, called.Name)
			}
		}
		if port := service.Spec.Ports[0]; port.Port != 443 || port.TargetPort.IntVal != 9443 || !maps.Equal(service.Spec.Selector, deployment.Spec.Selector.MatchLabels) {
			t.Errorf("%s does not lead to the pod: %v", service.Name, service.Spec)
		}
		for _, policy := range part.only("AuthorizationPolicy") {
			selector, _, err := unstructured.NestedStringMap(policy.Object, "spec", "selector", "matchLabels")
			if err != nil || !maps.Equal(selector, service.Spec.Selector) || policy.GetNamespace() != service.Namespace {
				t.Errorf("%s opens the port of %v: %v", policy.GetName(), selector, err)
			}
		}
	}
}

func TestUsersRolesAggregateAndWriteNoWorkspaceStatus(t *testing.T) {
	const aggregate = "rbac.authorization.kubeflow.org/aggregate-to-kubeflow-"
	var roles []*rbacv1.ClusterRole
	for _, object := range overlay(t, "", "sidecar").only("ClusterRole") {
		roles = append(roles, typed[rbacv1.ClusterRole](t, object))
	}
	var rulesOf func(selector metav1.LabelSelector) []rbacv1.PolicyRule
	rulesOf = func(selector metav1.LabelSelector) (rules []rbacv1.PolicyRule) {
		for label, value := range selector.MatchLabels {
			for _, role := range roles {
				if role.Labels[label] == value && role.AggregationRule != nil {
					rules = append(rules, rulesOf(role.AggregationRule.ClusterRoleSelectors[0])...)
				} else if role.Labels[label] == value {
					rules = append(rules, role.Rules...)
				}
			}
		}
		return rules
	}
	for level, want := range map[string]string{
		"view":  "",
		"edit":  "notebooks notebooks/status workspaces",
		"admin": "notebooks notebooks/status workspacekinds workspaces",
	} {
		readable, writable := sets.New[string](), sets.New[string]()
		for _, rule := range rulesOf(metav1.LabelSelector{MatchLabels: map[string]string{aggregate + level: "true"}}) {
			if verbs := sets.New(rule.Verbs...); verbs.HasAll("get", "list", "watch") {
				readable.Insert(rule.Resources...)
			}
			if len(sets.New(rule.Verbs...).Delete("get", "list", "watch")) > 0 {
				writable.Insert(rule.Resources...)
			}
		}
		if got := strings.Join(sets.List(writable), " "); got != want || !readable.HasAll("notebooks", "workspaces") {
			t.Errorf("kubeflow-%s writes %q and reads %q", level, got, sets.List(readable))
		}
	}
}
