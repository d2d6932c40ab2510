package ship_test

import (
	"context"
	"crypto/tls"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const ownersGrant = `
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: default, name: owner, annotations: {user: owner@example.com, role: admin}}
spec:
  rules:
    - from: [{source: {principals: [cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account]}}]
      when: [{key: "request.headers[kubeflow-userid]", values: [owner@example.com]}]
`

func TestTheImagesServeUnderTheShippedManifests(t *testing.T) {
	prepare(t)
	t.Cleanup(func() {
		// No controller is left to release the sample kind.
		kind := decode(t, read(t, process.Root("e2e", "samples", "workspace.yaml"))).only("WorkspaceKind")
		release := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
		harness.Must(t, client.IgnoreNotFound(harness.Cluster.Client.Patch(context.Background(), kind[0], release)))
		kind.remove(t)
	})
	roots := map[string]string{}
	for _, controller := range controllers {
		roots[controller] = unpack(t, imageOf(t, controller))
	}
	for _, mode := range []string{"sidecar", "ambient"} {
		t.Run(mode, func(t *testing.T) {
			// The test runs the Deployments itself.
			installed := overlay(t, "", mode).without(append(webhookKinds, crdKind, "Deployment")...)
			t.Cleanup(func() { installed.remove(t) })
			installed.create(t)
			namespace := harness.Namespace(t)
			if mode == "ambient" {
				enrol(t, namespace)
			}
			containers := map[string]container{}
			for _, controller := range controllers {
				containers[controller] = startContainer(t, roots[controller], overlay(t, controller, mode))
			}
			createSamples(t, namespace)

			checkColumns(t, namespace)
			if mode == "ambient" {
				awaitCounts(t, namespace, 0, 4, 9)
				for _, path := range []string{"/notebook/NS/lab/", "/tensorboard/NS/training/", "/pvcviewers/NS/data/", "/workspace/connect/NS/lab/jupyterlab/"} {
					harness.Fetch(t, strings.Replace(path, "NS", namespace, 1), nil, http.StatusOK)
				}
			} else {
				awaitCounts(t, namespace, 4, 0, 0)
				checkMetrics(t, namespace, containers)
			}
			harness.Await[coordinationv1.Lease](t, "kubeflow", "kubeflow-notebook-controller")
			harness.Await[coordinationv1.Lease](t, "kubeflow", "kubeflow-tensorboard-controller")
			harness.Await[coordinationv1.Lease](t, "kubeflow", "57a72bdf.kubeflow.org")
			harness.Await[coordinationv1.Lease](t, "kubeflow-workspaces", "kubeflow-workspace-controller")
			for _, c := range containers {
				c.Stop()
				checkNothingForbidden(t, c.user)
			}
		})
	}
}

// enrol installs the platform component, with Traefik in the place of Istio's ingress, and makes a profile.
func enrol(t *testing.T, namespace string) {
	harness.Must(t, build(t, "config/components/ambient-platform").apply())
	harness.Edit(t, "istio-system", "kubeflow-gateway", func(g *gatewayv1.Gateway) {
		g.Spec = harness.Await[gatewayv1.Gateway](t, "kubeflow", "kubeflow-gateway").Spec
	})
	harness.Edit(t, "", namespace, func(n *corev1.Namespace) { n.Labels["istio.io/dataplane-mode"] = "ambient" })
	grant := decode(t, ownersGrant)[0]
	grant.SetNamespace(namespace)
	harness.Create(t, grant)
}

func createSamples(t *testing.T, namespace string) {
	files, err := filepath.Glob(process.Root("e2e", "samples", "*.yaml"))
	harness.Must(t, err)
	for _, file := range files {
		text := strings.ReplaceAll(read(t, file), "namespace: default", "namespace: "+namespace)
		// The API server takes a moment to start calling a new webhook, or to serve a new CRD.
		harness.Eventually(t, func() error { return harness.Cluster.Create(t.Context(), strings.NewReader(text)) })
	}
}

func checkColumns(t *testing.T, namespace string) {
	want := regexp.MustCompile(`^NAME READY ROUTED STOPPED AGE notebook\S+/lab 1 True \w+ ` +
		`NAME READY STATE LOGS AGE tensorboard\S+/training 1 Available pvc://logs/runs \w+ ` +
		`NAME READY ROUTED CLAIM URL AGE pvcviewer\S+/data true True data /pvcviewers/` + namespace + `/data/ \w+ ` +
		`NAME STATE KIND PENDING RESTART AGE workspace\S+/lab Running jupyterlab false \w+ ` +
		`NAME WORKSPACES DEPRECATED HIDDEN AGE workspacekind\S+/jupyterlab 1 false false \w+$`)
	harness.Eventually(t, func() error {
		table, err := kubectl(nil, "get", "--namespace="+namespace, "notebooks,tensorboards,pvcviewers.kubeflow.org,workspaces,workspacekinds")
		return harness.Expect(want.MatchString(strings.Join(strings.Fields(table), " ")), "kubectl get prints:\n%s%v", table, err)
	})
}

func awaitCounts(t *testing.T, namespace string, virtualServices, httpRoutes, policies int) {
	for list, want := range map[client.ObjectList]int{
		&istiov1.VirtualServiceList{}: virtualServices, &gatewayv1.HTTPRouteList{}: httpRoutes, &securityv1.AuthorizationPolicyList{}: policies,
	} {
		harness.Eventually(t, func() error {
			harness.Must(t, harness.Cluster.Client.List(t.Context(), list, client.InNamespace(namespace)))
			return harness.Expect(meta.LenList(list) == want, "%T has %d items, not %d", list, meta.LenList(list), want)
		})
	}
}

func checkMetrics(t *testing.T, namespace string, containers map[string]container) {
	// The controller makes its own certificate.
	scraper := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	harness.Create(t, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "stranger"}})
	for controller, c := range containers {
		role := overlay(t, controller, "sidecar").find(t, "ClusterRole", "metrics-reader").GetName()
		harness.Create(t, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: role}}, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "scraper-"},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: namespace, Name: role}},
		})
		for token, want := range map[string]int{
			"": http.StatusUnauthorized, tokenOf(t, namespace, "stranger"): http.StatusForbidden, tokenOf(t, namespace, role): http.StatusOK,
		} {
			harness.Eventually(t, func() error {
				request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.metricsURL, http.NoBody)
				harness.Must(t, err)
				if token != "" {
					request.Header.Set("Authorization", "Bearer "+token)
				}
				response, err := scraper.Do(request)
				if err != nil {
					return err
				}
				defer func() { _ = response.Body.Close() }()
				return harness.Expect(response.StatusCode == want, "%s answers a scrape with %d, not %d", controller, response.StatusCode, want)
			})
		}
	}
}

func checkNothingForbidden(t *testing.T, user string) {
	requests, err := harness.Cluster.Requests()
	harness.Must(t, err)
	wrote := false
	for _, request := range requests {
		if request.User.Username == user {
			wrote = wrote || request.IsWrite()
			if request.ResponseStatus.Code == http.StatusForbidden {
				t.Errorf("%s lacks the right to %s", user, request)
			}
		}
	}
	if !wrote {
		t.Errorf("the API server recorded no write of %s", user)
	}
}
