package shapes_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/shapes"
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

func TestTheDocsCountOnlyTheShapesThatLoseNothing(t *testing.T) {
	text, err := os.ReadFile("../../../docs/reference/route-shapes.md")
	if err != nil {
		t.Fatal(err)
	}
	whole, rest, _ := strings.Cut(string(text), "## Expressed in part")
	all, partial := sets.New[string](), sets.New[string]()
	for _, shape := range shapes.All() {
		all.Insert(shape.Family())
		if shape.Drops != "" {
			partial.Insert(shape.Family())
		}
	}
	for family := range all {
		name := "`" + family + "`"
		if strings.Contains(whole, name) == partial.Has(family) || partial.Has(family) && !strings.Contains(rest, name) {
			t.Errorf("%s is missing, or under the wrong heading", family)
		}
	}
	if claim := fmt.Sprintf("%d of 28", all.Len()-partial.Len()); !strings.Contains(whole, claim) {
		t.Errorf("they do not say %q", claim)
	}
}
