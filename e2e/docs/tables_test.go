package docs_test

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

var reasonWord = regexp.MustCompile(`^[A-Z][A-Za-z]+$`)

// reasonsIn finds the reasons that the source gives: in package reason, in constants and fields named
// after a reason, and in calls that report one.
func reasonsIn(files map[string]*ast.File) sets.Set[string] {
	found := sets.New[string]()
	add := func(node ast.Node) {
		if text := stringOf(node); reasonWord.MatchString(text) {
			found.Insert(text)
		}
	}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.ValueSpec:
				if len(node.Values) > 0 && (file.Name.Name == "reason" || strings.HasPrefix(strings.ToLower(node.Names[0].Name), "reason")) {
					add(node.Values[0])
				}
			case *ast.KeyValueExpr:
				if nameOf(node.Key) == "Reason" {
					add(node.Value)
				}
			case *ast.CallExpr:
				if slices.Contains([]string{"Warn", "warn", "Notice", "Fail", "broken"}, nameOf(node.Fun)) {
					for _, arg := range node.Args[:min(2, len(node.Args))] {
						add(arg)
					}
				}
			}
		}
	}
	return found
}

func wordsInColumn(rows []row, column int) sets.Set[string] {
	words := sets.New[string]()
	for _, r := range rows {
		for _, span := range codeSpans(r.cells[column]) {
			if reasonWord.MatchString(span) {
				words.Insert(span)
			}
		}
	}
	return words
}

func TestTheReasonsPageHasTheControllersReasons(t *testing.T) {
	files := goFiles(t, isController)
	listed := wordsInColumn(readPage(t, "docs/reference/reasons.md").rows("Reason"), 0)
	// This is an Event that the controllers read, and never write.
	if missing := reasonsIn(files).Delete("FailedCreate").Difference(listed); missing.Len() > 0 {
		t.Errorf("the page lacks %v", sets.List(missing))
	}
	// The first two are put together from an outcome's state. The others come from Kubernetes, and are passed on.
	listed.Delete("RoutePending", "RouteRefused", "SchedulingGated", "Unschedulable", "CreateContainerConfigError")
	if unknown := listed.Delete(stringsInFiles(files)...); unknown.Len() > 0 {
		t.Errorf("the code does not have %v", sets.List(unknown))
	}
}

func TestThePluginsPageHasItsReasons(t *testing.T) {
	files, p := goFiles(t, isPlugin), readPage(t, "docs/reference/plugin.md")
	listed := wordsInColumn(p.rows("Step"), 1).Union(wordsInColumn(p.rows("Case"), 1)).Union(wordsInColumn(slices.Concat(p.rows("Finding"), p.rows("Note")), 0))
	if missing := reasonsIn(files).Difference(listed); missing.Len() > 0 {
		t.Errorf("the page lacks %v", sets.List(missing))
	}
	if unknown := listed.Delete(stringsInFiles(files)...).Difference(reasonsIn(goFiles(t, isController))); unknown.Len() > 0 {
		t.Errorf("the code does not have %v", sets.List(unknown))
	}
}

// metricsIn describes each metric that a file defines by its name, type and labels.
func metricsIn(file *ast.File) (metrics []string) {
	variables := map[string]ast.Node{}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			variables[nameOf(node.Lhs[0])] = node.Rhs[0]
		case *ast.CallExpr:
			var metricType string
			var labels ast.Node
			switch function := nameOf(node.Fun); function {
			case "NewCounter", "NewGauge", "NewHistogram", "NewSummary":
				metricType, labels = strings.TrimPrefix(function, "New"), &ast.CompositeLit{}
			case "NewCounterVec", "NewGaugeVec", "NewHistogramVec", "NewSummaryVec":
				metricType, labels = strings.TrimSuffix(strings.TrimPrefix(function, "New"), "Vec"), node.Args[1]
			case "NewDesc": // a value that is computed at each scrape
				metricType, labels = "Gauge", node.Args[2]
			case "newGauge": // the library's own, which is computed too
				metricType, labels = "Gauge", &ast.CompositeLit{Elts: node.Args[2:]}
			default:
				continue
			}
			if len(stringsIn(node.Args[0])) == 0 {
				continue // newGauge itself
			}
			if name := nameOf(labels); variables[name] != nil {
				labels = variables[name]
			}
			metrics = append(metrics, describeMetric(stringsIn(node.Args[0])[0], metricType, stringsIn(labels)))
		}
	}
	return metrics
}

func describeMetric(name, metricType string, labels []string) string {
	return name + " " + strings.ToLower(strings.TrimSpace(metricType)) + "{" + strings.Join(labels, ",") + "}"
}

func TestTheMetricsPageHasEachMetricWithItsTypeAndLabels(t *testing.T) {
	defined, listed := sets.New[string](), sets.New[string]()
	for _, file := range goFiles(t, isController) {
		defined.Insert(metricsIn(file)...)
	}
	for _, r := range readPage(t, "docs/guides/monitoring.md").rows("Metric") {
		var labels []string
		for label := range strings.SplitSeq(r.cells[2], ";") {
			names, _, _ := strings.Cut(label, ":") // its values follow
			labels = append(labels, codeSpans(names)...)
		}
		listed.Insert(describeMetric(codeSpans(r.cells[0])[0], r.cells[1], labels))
	}
	if defined.Len() == 0 || !defined.Equal(listed) {
		t.Errorf("only the code has %v, and only the page has %v", sets.List(defined.Difference(listed)), sets.List(listed.Difference(defined)))
	}
}
