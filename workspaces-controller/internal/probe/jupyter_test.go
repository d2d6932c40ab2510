package probe

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/fixture"
)

func TestWhereTheJupyterProbeGoes(t *testing.T) {
	const path = ":8888/workspace/connect/team/lab/web/api/status"
	for _, c := range []struct {
		port, ip, service string
		viaService        bool
		want              string
	}{
		{"web", "10.0.0.1", "ws-lab", false, "http://10.0.0.1" + path},
		{"web", "fd00::1", "", false, "http://[fd00::1]" + path},
		{"web", "", "ws-lab", true, "http://ws-lab.team.svc.example.test" + path},
		{"web", "", "ws-lab", false, "the pod has no IP address"},
		{"web", "10.0.0.1", "", true, "the Workspace has no Service"},
		{"api", "10.0.0.1", "ws-lab", false, `imageConfig "image" has no port "api"`},
	} {
		choice := fixture.Choice(t, "podTemplate: {activityProbe: {jupyter: {portId: "+c.port+"}}, "+
			"options: {imageConfig: {values: [{id: image, spec: {ports: [{id: web, port: 8888}]}}]}}}")
		target := Target{Choice: choice, Service: c.service, Running: &corev1.Pod{Status: corev1.PodStatus{PodIP: c.ip}}}
		got, err := Prober{ViaService: c.viaService, ClusterDomain: "example.test"}.jupyterURL(target)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestOnlyATimeFromJupyterIsASuccess(t *testing.T) {
	for answer, want := range map[string]string{
		`{"last_activity": "2020-01-02T03:04:05.123456Z", "kernels": 0}`: "since 2020-01-02T03:04:05Z",
		`{"last_activity": "2020-01-02 03:04:05"}`:                       "not an RFC 3339 time",
		`{"last_activity": 1577934245}`:                                  "expected JSON",
		`{"last_activity": null}`:                                        "has no last_activity",
		"<html>Log in</html>":                                            "expected JSON",
		strings.Repeat(" ", 1<<20) + "{}":                                "more than 1 MiB",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }))
		if got := describeFinding(probeJupyter(t.Context(), server.URL+"/api/status")); !strings.Contains(got, want) {
			t.Errorf("%.80q gives %q, not %q", answer, got, want)
		}
		server.Close()
	}
}

func TestABusyKernelIsActivityIfItCanBeSeen(t *testing.T) {
	const old = `"last_activity": "2020-01-02T03:04:05Z"`
	for _, c := range []struct {
		status        int
		kernels, want string
	}{
		{http.StatusOK, `[{"execution_state": "busy", ` + old + "}]", "active"},
		{http.StatusOK, `[{"execution_state": "starting", ` + old + "}]", "since 2020"},
		{http.StatusForbidden, "", "since 2020"},
		{http.StatusServiceUnavailable, "", "failure"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body := `{"kernels": 1, ` + old + "}"
			if r.RequestURI == "/api/kernels?no_track_activity=1" {
				w.WriteHeader(c.status)
				body = c.kernels
			}
			_, _ = io.WriteString(w, body)
		}))
		if got := describeFinding(probeJupyter(t.Context(), server.URL+"/api/status")); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v gives %q", c, got)
		}
		server.Close()
	}
}
