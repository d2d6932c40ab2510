package library_test

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// What the guides and examples of this commit show must keep working. A shallow clone lacks it.
const lastRelease = "111e7fd"

// The other guides show only some statements, which compile inside this file.
const fragmentFile = `package fragment

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	%s

	v1 "example.test/importer/api"
	"` + repository + `/routing"
)

func _(ctx context.Context, mgr ctrl.Manager, r reconcile.Reconciler, model *v1.Model, route routing.Route, routingSettings routing.Settings) {
	%s
	%s
}
`

// The released example's README asks for such a policy, and its test had none. Without one, there is now no route.
const askAuthorino = `---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: team, name: ask-authorino}
spec: {action: CUSTOM, provider: {name: authorino}, rules: [{}], targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}]}
`

func TestTheReleasedGuidesAndExamplesWorkWithTodaysLibrary(t *testing.T) {
	module := newImporter(t)
	module.runGo("mod", "init", "example.test/importer")
	tests := module.copyReleasedExamples()

	guide := module.released("docs/guides/library.md")
	for _, file := range guideFile.FindAllStringSubmatch(guide, -1) {
		module.write("guide/"+file[1], file[2])
	}
	tests += strings.Count(guide, "\nfunc Test")
	readme := readmeExample.FindStringSubmatch(module.released("README.md"))
	module.write("readme/main.go", readme[1])

	module.write("api/api.go", "package api\nimport v1 \"k8s.io/api/core/v1\"\ntype Model = v1.Service\ntype Widget = v1.ConfigMap\n")
	for page, around := range map[string]struct{ imports, uses string }{
		"docs/guides/authorino.md": {`"` + repository + `/routing/authorino"`, "_, _ = outcome, err"},
		"docs/reference/optional-kinds.md": {
			`"` + repository + `/routing/kinds"; examplev1 "example.test/importer/api"; "sigs.k8s.io/controller-runtime/pkg/client"`, "_ = err",
		},
	} {
		statements := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(module.released(page))[1]
		module.write(strings.TrimSuffix(page, ".md")+"/fragment.go", fmt.Sprintf(fragmentFile, around.imports, statements, around.uses))
	}

	module.runGo("get", repository+"/routing")
	module.runGo("mod", "tidy")
	if got := module.runGo("run", "./readme"); got != readme[2] {
		t.Errorf("the README's example prints:\n%s", got)
	}
	out := module.runGo("test", "-count=1", "-v", "./...")
	if passed := strings.Count(out, "\n--- PASS"); passed != tests {
		t.Errorf("%d of %d tests and examples passed:\n%s", passed, tests, out)
	}
}

// copyReleasedExamples copies the example programs and the examples of go doc, and returns how many tests they have.
func (i *importer) copyReleasedExamples() (tests int) {
	wanted := regexp.MustCompile(`^routing/(examples/|internal/(testbed|untyped)/|(\w+/)?example_test\.go)`)
	for file := range strings.FieldsSeq(i.run(process.Root(), "git", "ls-tree", "-r", "--name-only", lastRelease, "routing")) {
		if !wanted.MatchString(file) {
			continue
		}
		// The examples' tests keep the private helpers of their own time.
		text := strings.ReplaceAll(i.released(file), repository+"/routing/internal/", "example.test/importer/routing/internal/")
		switch file {
		case "routing/examples/model-controller/testdata/cluster.yaml":
			text += askAuthorino
		case "routing/internal/testbed/testbed.go":
			// This private helper used a function that no guide or example showed, and that is now private too.
			text = strings.Replace(text, "routingtest.NewEnvironment", "NewEnvironment", 1)
			i.write("routing/internal/testbed/testenv.go", strings.Replace(read(i.T, "routing/internal/testenv/testenv.go"), "package testenv", "package testbed", 1))
		}
		i.write(file, text)
		if path.Ext(file) == ".go" {
			tests += strings.Count(text, "\nfunc Test") + strings.Count(text, "// Output:")
		}
	}
	return tests
}

func (i *importer) released(file string) string {
	return i.run(process.Root(), "git", "show", lastRelease+":"+file)
}
