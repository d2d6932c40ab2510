package render_test

import (
	"strings"
	"testing"
	"text/template"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/render"
)

func slashed(id v1beta1.PortID) string { return "/" + string(id) + "/" }

func TestWithinItsLimitsItRendersAsTheStandardLibraryDoes(t *testing.T) {
	for _, text := range []string{
		"", " plain }} \r\n", ` {{ httpPathPrefix "web" }} `, `{{ "web" | httpPathPrefix | urlquery }}`, "{{ . }}", "\x00{{ 1 }}\x00",
		`{{ $p := httpPathPrefix "web" }}{{ slice $p 0 4 }}{{ len $p }}`, `{{ printf "%5s %%1234 %03d" "a" 7 }}`,
		`{{ print 1 2 "a" }}{{ println "b" }}{{ html "<" }}{{ js "'" }}`, "{{ range 3 }}{{ . }}{{ else }}none{{ end }}",
		"{{ range 5 }}{{ if eq . 1 }}{{ continue }}{{ else if eq . 3 }}{{ break }}{{ end }}{{ . }}{{ end }}",
		`{{ define "a" }}<{{ . }}>{{ end }}{{ with 1 }}{{ template "a" . }}{{ end }}`, "a {{- /* note */ -}} b",
	} {
		var want strings.Builder
		functions := template.FuncMap{"httpPathPrefix": func(id string) string { return slashed(v1beta1.PortID(id)) }}
		if err := template.Must(template.New("").Funcs(functions).Parse(text)).Execute(&want, nil); err != nil {
			t.Fatal(err)
		}
		if got, err := render.New(slashed).Render(text); err != nil || got != want.String() {
			t.Errorf("%q gives %q, %v, not %q", text, got, err, want.String())
		}
	}
}

func TestWhatIsBrokenOrWouldNotEndIsRefused(t *testing.T) {
	const forever = "{{ range 999999999999 }}{{ end }}"
	for _, c := range [][2]string{
		{"{{ oops", "does not parse"},
		{`{{ env "HOME" }}`, "does not parse"},
		{"{{ httpPathPrefix }}", "does not execute"},
		{"{{ 1 }}" + strings.Repeat("x", 64<<10), "at most 64 KiB long"},
		{forever, "1 MiB of work"},
		{"{{ if true }}{{ with 0 }}{{ else }}{{ range 0 }}{{ else }}" + forever + "{{ end }}{{ end }}{{ end }}", "1 MiB of work"},
		{`{{ define "a" }}{{ template "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`, "1 MiB of work"},
		{"{{ range 100 }}" + strings.Repeat("x", 1000) + "{{ end }}", "give at most 64 KiB"},
		{`{{ $x := "x" }}{{ range 64 }}{{ $x = print $x $x }}{{ end }}`, "give at most 64 KiB"},
		{`{{ printf "%999999d" 1 }}`, "below 1000"},
		{`{{ printf "%*d" 999999 1 }}`, "below 1000"},
	} {
		if got, err := render.New(slashed).Render(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.80q gives %.80q, %v", c[0], got, err)
		}
	}
}

func TestARenderersTemplatesShareOneAllowance(t *testing.T) {
	const overHalf = "{{ range 20000 }}{{ end }}......"
	renderer := render.New(slashed)
	_, first := renderer.Render(overHalf)
	if _, second := renderer.Render(overHalf); first != nil || second == nil {
		t.Errorf("got %v, then %v", first, second)
	}
}
