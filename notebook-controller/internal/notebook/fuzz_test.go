package notebook

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func FuzzAnnotationsNeverCostTheRouteAndNothingIsDroppedSilently(f *testing.F) {
	for _, rewrite := range []string{"", "/", " /a/b\r\n", "a", "/../b", "/a%2f", "//"} {
		for _, headers := range []string{"", "null", `{"X-Root":"/a/"}`, `{"a":"1","A":"2"}`, `{"Kubeflow_UserID":"a","b":"%"}`, `{"a":"\r\nb: c"}`, `{"a":1}`, `[`} {
			f.Add(rewrite, headers)
		}
	}
	f.Add("/", `{"X-RStudio-Root-Path":"/notebook/team/lab/"}`)
	f.Add("/../a", `{"a":"1","A":"2","Host":"b","":""}`)
	f.Add("//", `{"a":"%REQ(cookie)%\u0000"}`)
	f.Fuzz(func(t *testing.T, rewrite, headers string) {
		settings := routing.DefaultSettings()
		build := func(rewrite, headers string) (route routing.Route, warned warnings) {
			notebook := lab()
			notebook.Annotations = map[string]string{rewriteAnnotation: rewrite, headersAnnotation: headers}
			route = desiredRoute(notebook, settings, warned.add)
			route.Rules[0].Service = "lab"
			return route, warned
		}
		route, warned := build(rewrite, headers)
		rule := route.Rules[0]
		if _, err := routing.BuildVirtualService("team", route, settings); err != nil || len(route.Rules) != 1 || rule.Prefix != "/notebook/team/lab/" {
			t.Fatalf("the route is %+v: %v", route, err)
		}
		if padded, _ := build(" "+rewrite+"\r\n", "\t"+headers+"\r\n"); !cmp.Equal(route, padded) {
			t.Errorf("spaces change the route:\n%s", cmp.Diff(route, padded))
		}

		var asked map[string]string
		readable := strings.TrimSpace(headers) == "" || json.Unmarshal([]byte(strings.TrimSpace(headers)), &asked) == nil
		for name, value := range rule.Headers.Set {
			if given, found := asked[name]; !found || given != value {
				t.Errorf("nobody asked for the header %q: %q", name, value)
			}
		}
		for annotation, honoured := range map[string]bool{
			rewriteAnnotation: rule.Rewrite == strings.TrimSpace(rewrite),
			headersAnnotation: readable && maps.Equal(asked, rule.Headers.Set),
		} {
			if !honoured && !strings.Contains(strings.Join(warned, "\n"), annotation) {
				t.Errorf("%s is not honoured, and the warnings are %q", annotation, warned)
			}
		}
	})
}
