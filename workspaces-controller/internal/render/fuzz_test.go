package render

import (
	"strings"
	"testing"
	"text/template"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func FuzzATemplateEndsWithinItsLimitsAndMeansWhatGoSays(f *testing.F) {
	for _, text := range []string{
		"", "plain }}", "\x00{{ 1 }}", `{{ httpPathPrefix "web" }}lab`, `{{ httpPathPrefix "web" | printf "%q" | urlquery | js | html }}`, "{{", "{{ .Missing }}",
		"{{ range 3 }}{{ . }}{{ if eq . 1 }}{{ break }}{{ end }}{{ else }}none{{ end }}", "{{ range 999999999999 }}{{ end }}", `{{ printf "%999999d" 1 }}`,
		`{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`, `{{ block "a" 1 }}{{ . }}{{ end }}`, `{{ $x := "x" }}{{ range 64 }}{{ $x = print $x $x }}{{ end }}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		pathOf := func(id string) string { return "/connect/" + id + "/" }
		renderer := New(func(id v1beta1.PortID) string { return pathOf(string(id)) })
		rendered, err := renderer.Render(text)
		if renderer.work > maxWork+maxSize || err != nil && rendered != "" || len(rendered) > max(maxSize, len(text)) {
			t.Fatalf("%d bytes after %d of work: %v", len(rendered), renderer.work, err)
		}
		if err != nil {
			return
		}
		// Only now is it known to be safe to run without limits.
		var plain strings.Builder
		parsed, err := template.New("plain").Funcs(template.FuncMap{"httpPathPrefix": pathOf}).Parse(text)
		if err == nil {
			err = parsed.Execute(&plain, nil)
		}
		if err != nil || plain.String() != rendered {
			t.Errorf("got %q, where text/template gives %q, %v", rendered, plain.String(), err)
		}
	})
}
