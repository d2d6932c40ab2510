package ship_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// checkWebhooksAreReachable follows each webhook's Service to its pod, and through the NetworkPolicies,
// which nothing enforces here. The API server is no pod, so only a rule for every source admits it.
func checkWebhooksAreReachable(t *testing.T, deployments []*appsv1.Deployment) {
	t.Helper()
	for _, deployment := range deployments {
		controller, _, _ := strings.Cut(deployment.Name, "-")
		if controller != "pvcviewer" && controller != "workspaces" {
			continue
		}
		pod := deployment.Spec.Template
		isWebhookPort := func(port *intstr.IntOrString) bool {
			return slices.ContainsFunc(managerOf(pod.Spec).Ports, func(p corev1.ContainerPort) bool {
				return p.ContainerPort == 9443 && (port.IntVal == p.ContainerPort || port.StrVal == p.Name)
			})
		}
		service := harness.Await[corev1.Service](t, deployment.Namespace, controller+"-webhook-service").Spec
		if !labels.SelectorFromSet(service.Selector).Matches(labels.Set(pod.Labels)) || !isWebhookPort(&service.Ports[0].TargetPort) {
			t.Errorf("the Service of %s does not lead to its webhooks: %v", deployment.Name, service)
		}
		var policies networkingv1.NetworkPolicyList
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &policies, client.InNamespace(deployment.Namespace)))
		admitted := false
		for _, policy := range policies.Items {
			selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector)
			harness.Must(t, err)
			for _, rule := range policy.Spec.Ingress {
				admitted = admitted || selector.Matches(labels.Set(pod.Labels)) && len(rule.From) == 0 &&
					slices.ContainsFunc(rule.Ports, func(p networkingv1.NetworkPolicyPort) bool { return isWebhookPort(p.Port) })
			}
		}
		if !admitted {
			t.Errorf("no NetworkPolicy admits the API server to %s", deployment.Name)
		}
	}
}

// checkUsersKeepWorkspaces reads what kube-controller-manager has aggregated into the users' roles.
func checkUsersKeepWorkspaces(t *testing.T) {
	t.Helper()
	for role, want := range map[string][]string{"kubeflow-view": {}, "kubeflow-edit": {"workspaces"}, "kubeflow-admin": {"workspacekinds", "workspaces"}} {
		harness.Await(t, "", role, func(role *rbacv1.ClusterRole) error {
			readable, writable := sets.New[string](), sets.New[string]()
			for _, rule := range role.Rules {
				resources := slices.DeleteFunc(rule.Resources, func(name string) bool { return !strings.HasPrefix(name, "workspace") })
				if slices.Contains(rule.Verbs, "list") {
					readable.Insert(resources...)
				}
				if sets.New(rule.Verbs...).HasAny("update", "patch") {
					writable.Insert(resources...)
				}
			}
			return harness.Expect(readable.Has("workspaces") && cmp.Equal(sets.List(writable), want), "it reads %q and writes %q", sets.List(readable), sets.List(writable))
		})
	}
}

// lostPermissions asks the API server about everything that the objects' bindings grant.
func lostPermissions(t *testing.T, objects manifests) error {
	t.Helper()
	var errs []error
	for _, object := range objects.only("RoleBinding", "ClusterRoleBinding") {
		binding := typed[rbacv1.RoleBinding](t, object)
		user := "system:serviceaccount:" + binding.Subjects[0].Namespace + ":" + binding.Subjects[0].Name
		for _, rule := range typed[rbacv1.Role](t, objects.find(t, binding.RoleRef.Kind, binding.RoleRef.Name)).Rules {
			if slices.Contains(rule.Verbs, rbacv1.VerbAll) {
				rule.Verbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
			}
			for _, name := range rule.Resources {
				resource, subresource, _ := strings.Cut(name, "/")
				for _, verb := range rule.Verbs {
					review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{
						Namespace: binding.Namespace, Group: rule.APIGroups[0], Resource: resource, Subresource: subresource, Verb: verb,
					}}}
					harness.Create(t, review)
					errs = append(errs, harness.Expect(review.Status.Allowed, "%s may not %s %s", user, verb, name))
				}
			}
		}
	}
	return errors.Join(errs...)
}
