package monitoring_test

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

var (
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	legendLabel = regexp.MustCompile(`{{(\w+)}}`)
)

type dashboard struct {
	Templating struct {
		List []struct{ Name, Query string }
	}
	Panels []struct {
		Title   string
		Targets []struct{ Expr, LegendFormat string }
	}
}

// checkDashboard does Grafana's part: it fills in the variables, and runs each panel's queries.
func checkDashboard(t *testing.T, s site, server prometheus) {
	holder := one(t, s, "ConfigMap", func(c *corev1.ConfigMap) bool { return c.Labels["grafana_dashboard"] == "1" })
	var board dashboard
	harness.Must(t, json.Unmarshal([]byte(holder.Data["kubeflow-routing.json"]), &board))

	var choices []string
	for _, variable := range board.Templating.List {
		if parts := labelValues.FindStringSubmatch(variable.Query); variable.Name == "controller" && parts != nil {
			for _, sample := range server.query(t, parts[1]) {
				choices = append(choices, string(sample.Metric[model.LabelName(parts[2])]))
			}
		}
	}
	if slices.Sort(choices); !slices.Equal(choices, controllers) || len(board.Panels) == 0 {
		t.Fatalf("the dashboard has %d panels, and offers the controllers %q", len(board.Panels), choices)
	}

	for _, panel := range board.Panels {
		for _, query := range panel.Targets {
			choosing := func(choice string) string {
				return strings.NewReplacer("$controller", choice, "$__rate_interval", "5m").Replace(query.Expr)
			}
			var samples model.Vector
			harness.Eventually(t, func() error {
				samples = server.query(t, choosing("("+strings.Join(choices, "|")+")"))
				return harness.Expect(slices.ContainsFunc(samples, func(s *model.Sample) bool { return !math.IsNaN(float64(s.Value)) }),
					"the panel %q has no data for %s", panel.Title, query.Expr)
			})
			for _, label := range legendLabel.FindAllStringSubmatch(query.LegendFormat, -1) {
				if samples[0].Metric[model.LabelName(label[1])] == "" {
					t.Errorf("the legend of %q names the label %s, which %s lacks", panel.Title, label[1], samples[0].Metric)
				}
			}
			if err := server.has(t, 0, choosing("none")); err != nil {
				t.Errorf("the panel %q ignores the choice of controller: %v", panel.Title, err)
			}
		}
	}
}
