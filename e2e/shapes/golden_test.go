package shapes_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/shapes"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// outcome returns the objects, or the refusal, which must be for the field.
func outcome(t *testing.T, objects any, err error, field string) any {
	t.Helper()
	if field == "" && err == nil {
		return objects
	}
	if field == "" || !strings.Contains(fmt.Sprint(err), field+": Forbidden") {
		t.Fatalf("got %v, want a refusal of %q", err, field)
	}
	return map[string]any{"refused": strings.Split(err.Error(), "\n")}
}

func TestGoldenObjects(t *testing.T) {
	for _, shape := range shapes.All() {
		t.Run(shape.Name, func(t *testing.T) {
			services, serviceErr := shape.VirtualServices()
			routes, routeErr := shape.HTTPRoutes()
			got, err := yaml.Marshal(map[string]any{
				"VirtualServices": outcome(t, services, serviceErr, shape.NoVirtualService), "HTTPRoutes": outcome(t, routes, routeErr, shape.NoHTTPRoute),
			})
			path := filepath.Join("testdata", shape.Name+".yaml")
			if err == nil && *update {
				err = os.WriteFile(path, got, 0o644)
			}
			want, readErr := os.ReadFile(path)
			if diff := cmp.Diff(string(want), string(got)); err != nil || diff != "" {
				t.Errorf("%v, %v\n%s", err, readErr, diff)
			}
		})
	}
}

func TestTheDocsNameEveryShape(t *testing.T) {
	docs, err := os.ReadFile("../../docs/reference/route-shapes.md")
	if err != nil {
		t.Fatal(err)
	}
	families := map[string]bool{}
	for _, shape := range shapes.All() {
		if families[shape.Family()] = true; !strings.Contains(string(docs), "`"+shape.Family()+"`") {
			t.Errorf("%s is missing", shape.Family())
		}
	}
	if claim := fmt.Sprintf("%d of 28", len(families)); !strings.Contains(string(docs), claim) {
		t.Errorf("they do not say %q", claim)
	}
}
