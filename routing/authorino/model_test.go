//go:build !unit

package authorino_test

import (
	"cmp"
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/authorino"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testowner"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

const (
	// No gateway runs, so that is as far as an HTTPRoute gets.
	published  = "Pending/AwaitingGateway"
	awaiting   = "Pending/AwaitingAuthorino"
	bothRoutes = "HTTPRoute VirtualService"
	firstHost  = "iris.example.com"
)

// The CRDs are the whole cluster's, so these tests run one after another.
func TestMain(m *testing.M) { testbed.Main(m, true) }

// These tests write the status, for what e2e/authorino cannot have a real Authorino do: serve v1beta2, or hold still in a passing state.
func authConfigCRD(versions ...string) *apiextensionsv1.CustomResourceDefinition {
	return testbed.CRD("authorino.kuadrant.io", "AuthConfig", apiextensionsv1.NamespaceScoped, versions...)
}

func platformCRD(versions ...string) *apiextensionsv1.CustomResourceDefinition {
	return testbed.CRD("datasciencecluster.opendatahub.io", "DataScienceCluster", apiextensionsv1.ClusterScoped, versions...)
}

// model is an owner whose route has the host in its data.
type model struct {
	*testbed.Process
	*testowner.Owner
	require authorino.Requirement
}

func newModel(t *testing.T) *model {
	m := &model{Owner: testowner.New(t, testbed.Namespace(t, nil))}
	testbed.Create(t, `{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {namespace: %s, name: ask},
		spec: {action: CUSTOM, provider: {name: authorino}, rules: [{}]}}`, m.Namespace)
	return m
}

func (m *model) start(t *testing.T, user *rest.Config) {
	if m.Process != nil {
		m.Stop()
	}
	m.Process = &testbed.Process{}
	mgr := m.NewManager(t, user, m.Name)
	settings := routing.DefaultSettings()
	settings.UseGatewayAPI = true
	own := authorino.DefaultSettings()
	own.Require, own.AssumeEnforced = m.require, true // there is no pod to go by
	publisher, err := authorino.NewPublisher(mgr, &corev1.ConfigMap{}, settings, own)
	testbed.Must(t, err)
	testbed.Must(t, ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WatchesRawSource(publisher).
		Complete(m.Reconciler(mgr, func(ctx context.Context, owner *corev1.ConfigMap) (publish.Outcome, error) {
			route := routing.Route{
				Name: "iris", Hosts: []string{cmp.Or(owner.Data["host"], firstHost)}, Rules: []routing.Rule{{Prefix: "/", Service: "iris", Port: 80}},
			}
			if host := owner.Data["second"]; host != "" {
				return publisher.PublishAll(ctx, owner, []routing.Route{route, {Name: "second", Hosts: []string{host}, Rules: route.Rules}})
			}
			return publisher.Publish(ctx, owner, route)
		})))
	m.Run(t, mgr)
}

// await also checks that the routes exist exactly if the outcome says so.
func (m *model) await(t *testing.T, outcome, text string) {
	t.Helper()
	m.Await(t, outcome, text)
	testbed.Must(t, testbed.Equal("routes", testbed.Routes(t, m.Namespace), map[string]string{published: bothRoutes}[outcome]))
}

func (m *model) authConfigs(t *testing.T, version string) []unstructured.Unstructured {
	return testbed.List(t, "authorino.kuadrant.io/"+version, "AuthConfig", m.Namespace)
}

// link writes the status that Authorino gives an AuthConfig whose host it serves.
func (m *model) link(t *testing.T, version, host string) {
	testbed.Patch(t, &m.authConfigs(t, version)[0], `status: {conditions: [{type: Ready, status: "True"}], summary: {hostsReady: [`+host+`]}}`)
}
