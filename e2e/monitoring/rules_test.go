package monitoring_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// ruleFile is a PrometheusRule's spec, which is also the format of Prometheus's own files.
type ruleFile struct {
	Groups []struct {
		Name  string `json:"name"`
		Rules []rule `json:"rules"`
	} `json:"groups"`
}

type rule struct {
	Alert       string            `json:"alert,omitempty"`
	Record      string            `json:"record,omitempty"`
	Expr        string            `json:"expr"`
	For         string            `json:"for,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func (s site) rules(t *testing.T) ruleFile {
	t.Helper()
	type prometheusRule struct {
		Spec ruleFile `json:"spec"`
	}
	return one(t, s, "PrometheusRule", func(*prometheusRule) bool { return true }).Spec
}

func (f ruleFile) alerts() map[string]rule {
	alerts := map[string]rule{}
	for _, group := range f.Groups {
		for _, rule := range group.Rules {
			if rule.Alert != "" {
				alerts[rule.Alert] = rule
			}
		}
	}
	return alerts
}

func TestEachAlertPassesPromtoolAndHasARunbook(t *testing.T) {
	t.Parallel()
	rules, dir := buildSite(t, "sidecar").rules(t), t.TempDir()
	cases, runbooks := read(t, "e2e", "monitoring", "testdata", "alerts.yaml"), read(t, "docs", "guides/runbooks.md")
	harness.Output(t, exec.CommandContext(t.Context(), prometheusTool("promtool"), "check", "rules", writeYAML(t, dir, "rules.yaml", rules)))
	harness.Output(t, exec.CommandContext(t.Context(), prometheusTool("promtool"), "test", "rules", write(t, dir, "alerts.yaml", []byte(cases))))

	for name, alert := range rules.alerts() {
		if link := alert.Annotations["runbook_url"]; !strings.HasSuffix(link, "/docs/guides/runbooks.md#"+strings.ToLower(name)) || !strings.Contains(runbooks, "\n## "+name+"\n") {
			t.Errorf("%s links to %q, which is not its section of docs/guides/runbooks.md", name, link)
		}
		if !strings.Contains(cases, "alertname: "+name+"\n        exp_alerts:") {
			t.Errorf("%s fires in no case of testdata/alerts.yaml", name)
		}
	}
}
