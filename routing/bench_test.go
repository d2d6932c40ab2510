package routing_test

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

var rstudio = routing.Route{Name: "notebook-team-lab", Rules: []routing.Rule{{
	Prefix: routing.NotebookPath("team", "lab"), Service: "lab", Port: 80, Rewrite: "/",
	Headers: routing.Headers{Set: map[string]string{"X-RStudio-Root-Path": routing.NotebookPath("team", "lab")}},
}}}

func BenchmarkVirtualService(b *testing.B) {
	benchmark(b, routing.BuildVirtualService, routing.CopyVirtualServiceFields)
}

func BenchmarkHTTPRoute(b *testing.B) {
	benchmark(b, routing.BuildHTTPRoute, routing.CopyHTTPRouteFields)
}

func benchmark[T any](b *testing.B, build func(string, routing.Route, routing.Settings) (*T, error), copyFields func(desired, target *T) bool) {
	settings := routing.DefaultSettings()
	built := func(b *testing.B, route routing.Route) *T {
		object, err := build("team", route, settings)
		if err != nil {
			b.Fatal(err)
		}
		return object
	}
	moved := routing.Route{Name: rstudio.Name, Rules: []routing.Rule{{Prefix: "/moved", Service: "lab", Port: 80}}}
	versions, target := [2]*T{built(b, rstudio), built(b, moved)}, built(b, rstudio)

	b.Run("Build", func(b *testing.B) {
		for b.Loop() {
			built(b, rstudio)
		}
	})
	b.Run("CopyUnchanged", func(b *testing.B) {
		copyFields(versions[0], target)
		for b.Loop() {
			if copyFields(versions[0], target) {
				b.Fatal("an equal object needs an update")
			}
		}
	})
	b.Run("CopyChanged", func(b *testing.B) {
		copyFields(versions[0], target)
		for i := 1; b.Loop(); i++ {
			if !copyFields(versions[i%2], target) {
				b.Fatal("a changed object needs no update")
			}
		}
	})
}
