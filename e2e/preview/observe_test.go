package preview_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

func routes(backend, outcome string) string {
	return fmt.Sprintf(`kubeflow_routing_routes{backend=%q,outcome=%q,owner_kind="Notebook"}`, backend, outcome)
}

func awaitMetrics(t *testing.T, controller *harness.Controller, want map[string]float64) {
	t.Helper()
	harness.Eventually(t, func() error {
		metrics := controller.Metrics(t)
		for series, value := range want {
			if got, present := metrics[series]; !present || got != value {
				return fmt.Errorf("%s is %v (present: %t), not %v", series, got, present, value)
			}
		}
		return nil
	})
}

func TestMetricsCountRoutesAndWritesAndTheLogIsSilentAtRest(t *testing.T) {
	namespace := harness.Namespace(t)
	controller := harness.Start(t, notebooks, harness.Both, "K8S_GATEWAY_SECTION=no-such-listener")
	owners := create(t, namespace, notebook("one", "", "")+notebook("two", "", ""))
	awaitMetrics(t, controller, map[string]float64{routes("VirtualService", "ready"): 2, routes("HTTPRoute", "refused"): 2, routes("HTTPRoute", "pending"): 0})
	harness.ReadyPod(t, namespace, "notebook-name", "two")
	harness.Delete(t, owners[0])
	replace(t, named("v1", "Service", namespace, "two"), "/spec/ports/0/port", "81")
	awaitMetrics(t, controller, map[string]float64{
		routes("VirtualService", "ready"): 1, routes("HTTPRoute", "refused"): 1,
		`kubeflow_routing_writes_total{kind="HTTPRoute",result="ok",verb="create"}`: 2,
		`kubeflow_routing_writes_total{kind="Service",result="ok",verb="patch"}`:    1,
	})
	var children, statuses float64
	for _, write := range controller.Writes(t, namespace) {
		if write.ObjectRef.Subresource == "status" {
			statuses++
		} else if write.ObjectRef.Resource != "events" {
			children++
		}
	}
	metrics := controller.Metrics(t)
	if metrics.Sum("kubeflow_routing_writes_total") != children || metrics.Sum("kubeflow_routing_status_writes_total") != statuses {
		t.Errorf("the API server saw %v writes to children and %v to a status, but the metrics count %v and %v",
			children, statuses, metrics.Sum("kubeflow_routing_writes_total"), metrics.Sum("kubeflow_routing_status_writes_total"))
	}

	// A reconcile that finds the same refusal again is rest too.
	log, reconciles := controller.Log(), metrics.Sum("controller_runtime_reconcile_total")
	replace(t, named("v1", "Service", namespace, "two"), "/metadata/labels/poked", `"true"`)
	harness.Eventually(t, func() error {
		return harness.Expect(controller.Metrics(t).Sum("controller_runtime_reconcile_total") > reconciles, "no reconcile")
	})
	if controller.Settle(t); controller.Log() != log {
		t.Errorf("at rest it logged:\n%s", strings.TrimPrefix(controller.Log(), log))
	}
	checkLog(t, log)
}

func checkLog(t *testing.T, log string) {
	t.Helper()
	var started bool
	for line := range strings.Lines(log) {
		var entry struct {
			Level, TS, Msg, Version string
			Settings                map[string]string
		}
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Level == "" || entry.TS == "" || entry.Msg == "" {
			t.Errorf("this line is not structured: %s", line)
		}
		started = started || entry.Msg == "Starting "+notebooks && entry.Version != "" &&
			entry.Settings["k8s-gateway-section"] == "no-such-listener" && entry.Settings["cull-idle-time"] == "24h0m0s"
	}
	if !started {
		t.Errorf("no line gives the version, a setting and a default:\n%s", log)
	}
}

func TestSecureMetricsTakeATokenWithTheRight(t *testing.T) {
	namespace, profiles := harness.Namespace(t), process.FreeAddress()
	controller := harness.Start(t, boards, harness.Sidecar, echoBoard, "--metrics-secure", "--pprof-bind-address="+profiles)
	grant(t, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: namespace + "-reviews"}, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{authenticationv1.GroupName, authorizationv1.GroupName}, Resources: []string{"tokenreviews", "subjectaccessreviews"}, Verbs: []string{"create"}},
	}}, rbacv1.Subject{Kind: rbacv1.UserKind, Name: controller.User})
	grant(t, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: namespace + "-scrapes"}, Rules: []rbacv1.PolicyRule{
		{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}},
	}}, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: "scraper"})
	awaitRight(t, authorizationv1.SubjectAccessReviewSpec{
		User: "system:serviceaccount:" + namespace + ":scraper", NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: "/metrics"},
	})
	harness.Eventually(t, func() error {
		return harness.Expect(process.Listening(strings.TrimPrefix(controller.MetricsURL, "http://")) && cluster.AnswersOK(t.Context(), "http://"+profiles+"/debug/pprof/heap"), "metrics or pprof are not served")
	})

	// The controller makes itself a certificate, which nobody has signed.
	scraper := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	for name, want := range map[string]int{
		"": http.StatusUnauthorized, "stranger": http.StatusForbidden, "scraper": http.StatusOK,
		"mistyped": http.StatusUnauthorized,
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, strings.Replace(controller.MetricsURL, "http:", "https:", 1)+"/metrics", http.NoBody)
		harness.Must(t, err)
		if name == "mistyped" {
			request.Header.Set("Authorization", "Bearer "+name)
		} else if name != "" {
			account, token := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}, &authenticationv1.TokenRequest{}
			harness.Create(t, account)
			harness.Must(t, harness.Cluster.Client.SubResource("token").Create(t.Context(), account, token))
			request.Header.Set("Authorization", "Bearer "+token.Status.Token)
		}
		response, err := scraper.Do(request)
		harness.Must(t, err)
		if harness.Must(t, response.Body.Close()); response.StatusCode != want {
			t.Errorf("a scrape as %q gives %d, not %d", name, response.StatusCode, want)
		}
	}
}

func TestTheVersionNeedsNeitherClusterNorValidSettings(t *testing.T) {
	for _, binary := range []string{notebooks, boards, viewers, workspaces} {
		got := execute(t, binary, "--version", "USE_ISTIO=maybe", "--kubeconfig="+t.TempDir())
		if got.code != 0 || !regexp.MustCompile(`^`+binary+` \S+ \(commit \w+\)\n$`).MatchString(got.stdout) {
			t.Errorf("%s gives %s", binary, got)
		}
	}
}
