package library_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

func documentedRules(t *testing.T) (rules []rbacv1.PolicyRule) {
	harness.Must(t, yaml.UnmarshalStrict([]byte(harness.CodeBlock(t, "guides/library.md", "# The same, as the rules of a ClusterRole")), &rules))
	return rules
}

func TestTheGuidesMarkersAndRulesAgree(t *testing.T) {
	var fromMarkers []rbacv1.PolicyRule
	marker := regexp.MustCompile(`\+kubebuilder:rbac:groups="?(.*?)"?,resources=(.*),verbs=(.*)`)
	for _, found := range marker.FindAllStringSubmatch(harness.CodeBlock(t, "guides/library.md", "// Markers for controller-gen"), -1) {
		fromMarkers = append(fromMarkers, rbacv1.PolicyRule{APIGroups: found[1:2], Resources: strings.Split(found[2], ";"), Verbs: strings.Split(found[3], ";")})
	}
	if diff := cmp.Diff(documentedRules(t), fromMarkers); diff != "" {
		t.Error(diff)
	}
}

func TestTheGuidesRulesAreEnoughInEveryMode(t *testing.T) {
	user := newUser(t, documentedRules(t))
	owner := user.newOwner(t)
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(fmt.Sprintf(profilePolicies, owner.Namespace))))
	settings := routing.DefaultSettings()
	settings.UseGatewayAPI, settings.HTTPRouteNamespace, settings.Waypoint = true, harness.Namespace(t), "istio-system/waypoint"
	publisher := user.start(t, settings)
	for _, prefix := range []string{"/first/", "/second/"} {
		harness.Eventually(t, func() error {
			outcome, err := publisher.Publish(t.Context(), owner, routeTo(owner, prefix))
			if outcome.ServiceLabels.CopyTo(owner) {
				harness.Must(t, harness.Cluster.Client.Update(t.Context(), owner))
			}
			return harness.Expect(err == nil && outcome.State == publish.Ready && len(owner.Labels) > 0, "got %+v, %v", outcome, err)
		})
	}
	harness.Must(t, publisher.Withdraw(t.Context(), owner))
	user.forbidden.Range(func(request, _ any) bool {
		t.Errorf("%s was forbidden", request)
		return true
	})
}

func TestWithoutTheRuleOnFinalizersARouteIsRejected(t *testing.T) {
	user := newUser(t, slices.DeleteFunc(documentedRules(t), func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "services/finalizers") }))
	owner, publisher := user.newOwner(t), user.start(t, routing.DefaultSettings())
	harness.Eventually(t, func() error {
		outcome, _ := publisher.Publish(t.Context(), owner, routeTo(owner, "/a/"))
		return harness.Expect(outcome.Reason == "RouteRejected" && strings.Contains(outcome.Message, "finalizers"), "got %+v", outcome)
	})
}

const profilePolicies = `
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: %[1]s, name: owner, annotations: {user: owner@example.com, role: admin}}
spec: {rules: [{when: [{key: source.namespace, values: [%[1]s]}]}]}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: istio-system, name: deny-for-%[1]s}
spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}]}
`

func routeTo(owner *corev1.Service, prefix string) routing.Route {
	return routing.Route{Name: owner.Name, Rules: []routing.Rule{{Prefix: "/" + owner.Namespace + prefix, Service: owner.Name, Port: 80}}}
}

// user has only the given rules, and notes each request that they do not allow.
type user struct {
	config    *rest.Config
	next      http.RoundTripper
	forbidden *sync.Map
}

func newUser(t *testing.T, rules []rbacv1.PolicyRule) user {
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{GenerateName: "importer-"}, Rules: rules}
	harness.Create(t, role)
	harness.Create(t, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: role.Name}},
	})
	u := user{config: rest.CopyConfig(harness.Cluster.Config), forbidden: &sync.Map{}}
	u.config.Impersonate.UserName = role.Name
	c, err := client.New(u.config, client.Options{})
	harness.Must(t, err)
	harness.Eventually(t, func() error { return c.List(t.Context(), &corev1.ServiceList{}) })
	u.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return user{next: next, forbidden: u.forbidden} })
	return u
}

func (u user) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := u.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusForbidden {
		u.forbidden.Store(request.Method+" "+request.URL.Path, true)
	}
	return response, err
}

func (user) newOwner(t *testing.T) *corev1.Service {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "team-", Labels: map[string]string{"istio.io/dataplane-mode": "ambient"}}}
	harness.Create(t, namespace)
	owner := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "ui"},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": "ui"}, Ports: []corev1.ServicePort{{Name: "http", Port: 80}}},
	}
	harness.Create(t, owner)
	return owner
}

func (u user) start(t *testing.T, settings routing.Settings) *publish.Publisher {
	mgr, err := ctrl.NewManager(u.config, ctrl.Options{Scheme: harness.Cluster.Client.Scheme(), Metrics: metrics.Options{BindAddress: "0"}})
	harness.Must(t, err)
	publisher, err := publish.New(mgr, &corev1.Service{}, settings)
	harness.Must(t, err)
	stopped, queue := make(chan error, 1), workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]())
	go func() { stopped <- mgr.Start(t.Context()) }()
	t.Cleanup(func() {
		queue.ShutDown()
		harness.Must(t, <-stopped)
	})
	harness.Must(t, publisher.Start(t.Context(), queue))
	harness.Must(t, publisher.WaitForSync(t.Context()))
	return publisher
}
