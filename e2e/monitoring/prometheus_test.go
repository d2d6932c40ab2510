package monitoring_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const scrapeConfig = `
  - job_name: %s
    scheme: %s
    honor_labels: %t
    authorization: {credentials: %s}
    tls_config: {insecure_skip_verify: %t}
    static_configs: [{targets: [%q], labels: {namespace: %s}}]`

// prometheus is the URL of a running one.
type prometheus string

// startPrometheus scrapes the controllers as the site's ServiceMonitors say, and evaluates its rules.
func startPrometheus(t *testing.T, s site, running map[string]*harness.Controller) prometheus {
	t.Helper()
	dir, address := t.TempDir(), process.FreeAddress()
	var config strings.Builder
	fmt.Fprintf(&config, "global: {scrape_interval: 2s, evaluation_interval: 1s}\nrule_files: [%q]\nscrape_configs:", writeYAML(t, dir, "rules.yaml", s.rules(t)))
	for job, target := range s.targets(t) {
		// This cluster has no token controller to fill in the Secret.
		account := metav1.ObjectMeta{Namespace: target.secret.Namespace, Name: target.secret.Annotations[corev1.ServiceAccountNameKey]}
		token := &authenticationv1.TokenRequest{}
		harness.Must(t, harness.Cluster.Client.SubResource("token").Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: account}, token))
		fmt.Fprintf(&config, scrapeConfig, job, target.Scheme, target.HonorLabels, token.Status.Token, target.TLSConfig.InsecureSkipVerify,
			strings.TrimPrefix(running[job].MetricsURL, "http://"), target.deployment.Namespace)
	}
	server, err := process.Start(exec.Command(prometheusTool("prometheus"), "--web.listen-address="+address, "--storage.tsdb.path="+filepath.Join(dir, "data"),
		"--config.file="+write(t, dir, "prometheus.yaml", []byte(config.String()))), filepath.Join(dir, "log"))
	harness.Must(t, err)
	t.Cleanup(server.Kill)
	harness.Must(t, server.Await(t.Context(), func() bool { return cluster.AnswersOK(t.Context(), "http://"+address+"/-/ready") }))
	return prometheus("http://" + address)
}

// query ends the test if Prometheus refuses the expression.
func (p prometheus) query(t *testing.T, expression string) model.Vector {
	t.Helper()
	answer, err := harness.Do(t.Context(), http.MethodGet, string(p)+"/api/v1/query?query="+url.QueryEscape(expression), nil, "")
	harness.Must(t, err)
	if answer.Status != http.StatusOK {
		t.Fatalf("%s gives %d: %s", expression, answer.Status, answer.Body)
	}
	var reply struct {
		Data struct {
			Result model.Vector `json:"result"`
		} `json:"data"`
	}
	harness.Must(t, json.Unmarshal([]byte(answer.Body), &reply))
	return reply.Data.Result
}

// has returns an error unless the expression gives that many series.
func (p prometheus) has(t *testing.T, count int, expression string) error {
	t.Helper()
	found := p.query(t, expression)
	return harness.Expect(len(found) == count, "%s gives %d series, not %d:\n%v", expression, len(found), count, found)
}

func (p prometheus) await(t *testing.T, count int, expression string) {
	t.Helper()
	harness.Eventually(t, func() error { return p.has(t, count, expression) })
}
