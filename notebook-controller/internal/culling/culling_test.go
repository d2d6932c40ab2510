package culling

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func TestLimitsTakeMinutesAndDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1440": 24 * time.Hour, "90m": 90 * time.Minute, "2h": 2 * time.Hour, "  2 H\r\n": 2 * time.Hour, "1h30m": 90 * time.Minute, "Never": time.Duration(never),
	} {
		if got, err := parseLimit(text); err != nil || time.Duration(got) != want {
			t.Errorf("%q gives %s, %v", text, got, err)
		}
	}
	for _, text := range []string{"0", "-5", "1.5", "1d", "soon", "99999999999999"} {
		if got, err := parseLimit(text); err == nil {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	t.Setenv("CULL_IDLE_TIME", "a day")
	options := DefaultOptions()
	if err := options.BindFlags(flag.NewFlagSet("", flag.ContinueOnError)); err == nil || !strings.Contains(err.Error(), `CULL_IDLE_TIME is "a day": it takes`) {
		t.Errorf("got %v", err)
	}
}

func TestANotebookChoosesItsIdleTimeWithinTheCap(t *testing.T) {
	const hour = limit(time.Hour)
	for _, test := range []struct {
		asked     string
		cap, want limit
		flawed    bool
	}{
		{"", 0, 24 * hour, false},
		{"2h", 0, 2 * hour, false},
		{"48h", 0, 24 * hour, true},
		{"never", 0, 24 * hour, true},
		{"48h", 72 * hour, 48 * hour, false},
		{"never", 72 * hour, 72 * hour, true},
		{"never", never, never, false},
		{"a week", 72 * hour, 72 * hour, true},
		{"12h", hour, 12 * hour, false},
	} {
		options := DefaultOptions()
		options.maxIdleTime = test.cap
		if got, flaw := options.idleTimeFor(map[string]string{idleTimeAnnotation: test.asked}); got != test.want || (flaw != "") != test.flawed {
			t.Errorf("%q under a cap of %s gives %s (%q)", test.asked, test.cap, got, flaw)
		}
	}
}

func TestLastActivityOnlyMovesForward(t *testing.T) {
	ago := func(hours int) time.Time { return noon.Add(-time.Duration(hours) * time.Hour) }
	for name, test := range map[string]struct {
		stored                  string
		reported, started, want time.Time
	}{
		"an older kernel":            {"2026-01-05T10:00:00Z", ago(5), ago(9), ago(2)},
		"a newer kernel":             {"2026-01-05T10:00:00Z", ago(1), ago(9), ago(1)},
		"no kernel":                  {"2026-01-05T12:00:00+02:00", time.Time{}, ago(9), ago(2)},
		"nothing stored":             {"", ago(5), ago(9), noon},
		"nonsense stored":            {"yesterday", ago(5), ago(9), noon},
		"a stored time years ahead":  {"2099-01-01T00:00:00Z", ago(5), ago(9), noon},
		"a time of the previous pod": {"2025-01-01T00:00:00Z", time.Time{}, ago(1), noon},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(test.started)}}
		if got := lastActivity(test.stored, test.reported, pod, noon); got != test.want.Format(time.RFC3339) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

// serve answers each path's last part with a body, or with a status that is given as one.
func serve(t *testing.T, answers map[string]string) (server activity.Server, asked *[]string) {
	asked = new([]string)
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		*asked = append(*asked, r.RequestURI)
		body := cmp.Or(answers[path.Base(r.URL.Path)], "404")
		if status, err := strconv.Atoi(body); err == nil {
			w.WriteHeader(status)
		}
		_, _ = w.Write([]byte(body))
	}))
	t.Cleanup(listening.Close)
	return activity.Server(listening.URL), asked
}

func describe(found finding) string {
	switch {
	case found.unknown != "":
		return "unknown"
	case found.Busy:
		return "busy"
	}
	return fmt.Sprint(len(found.Times), " times")
}

func TestWhatJupytersAnswersShow(t *testing.T) {
	const (
		edited = `{"last_activity":"2026-01-01T00:00:00.123456Z"}`
		old    = `[{"execution_state":"idle","last_activity":"2026-01-01T00:00:00.123456Z"}]`
	)
	in := func(state string) string { return strings.Replace(old, "idle", state, 1) }
	for name, test := range map[string]struct{ kernels, terminals, status, want string }{
		"nothing runs":               {"[]", "[]", "403", "0 times"},
		"files are edited":           {"[]", "[]", edited, "1 times"},
		"all three":                  {old, "[" + edited + "]", edited, "3 times"},
		"the stock mesh policy":      {old, "403", "403", "1 times"},
		"an imitation of Jupyter":    {old, "404", "<html>", "1 times"},
		"a busy kernel":              {in("busy"), "503", "503", "busy"},
		"a state that we don't know": {in("restarting"), "[]", edited, "busy"},
		"a kernel stuck starting":    {in("starting"), "[]", "403", "1 times"},
		"a dead kernel":              {in("dead"), "[]", "403", "1 times"},
		"terminals broken":           {old, "503", edited, "unknown"},
		"the status broken":          {old, "[]", "503", "unknown"},
		"kernels refused":            {"403", "[]", edited, "unknown"},
		"no kernels API":             {"404", "404", "404", "unknown"},
		"a web page":                 {"<html>", "[]", edited, "unknown"},
		"null":                       {"null", "[]", edited, "unknown"},
		"an object":                  {"{}", "[]", edited, "unknown"},
		"1,000 kernels":              {"[" + strings.Repeat(old[1:len(old)-1]+",", 999) + old[1:], "[]", "403", "1000 times"},
		"1,001 kernels":              {"[" + strings.Repeat(old[1:len(old)-1]+",", 1000) + old[1:], "[]", "403", "unknown"},
		"no time":                    {`[{"execution_state":"idle"}]`, "[]", edited, "unknown"},
		"a bad time":                 {`[{"execution_state":"idle","last_activity":"noon"}]`, "[]", edited, "unknown"},
	} {
		server, asked := serve(t, map[string]string{"kernels": test.kernels, "terminals": test.terminals, "status": test.status})
		if found := probe(t.Context(), server, "/lab/", true); describe(found) != test.want {
			t.Errorf("%s: got %+v", name, found)
		}
		for _, uri := range *asked {
			if uri != "/lab/api/status" && !strings.HasSuffix(uri, "s?no_track_activity=1") {
				t.Errorf("%s: Jupyter would count %s as activity", name, uri)
			}
		}
	}
}

func TestCodeServerIsAskedOnlyForItsHeartbeat(t *testing.T) {
	const expired, kernels = `{"status":"expired","lastHeartbeat":0}`, "/api/kernels?no_track_activity=1"
	for name, test := range map[string]struct {
		optedIn             bool
		health, want, asked string
	}{
		"in use":       {true, `{"status":"alive","lastHeartbeat":1767225600000}`, "busy", "/healthz"},
		"never opened": {true, expired, "1 times", "/healthz"},
		"overloaded":   {true, "503", "unknown", "/healthz"},
		"RStudio":      {true, "404", "unknown", "/healthz " + kernels},
		"another's":    {true, `{"status":"ok"}`, "unknown", "/healthz " + kernels},
		"not opted in": {false, expired, "unknown", kernels},
	} {
		server, asked := serve(t, map[string]string{"healthz": test.health})
		if found := probe(t.Context(), server, "/", test.optedIn); describe(found) != test.want || strings.Join(*asked, " ") != test.asked {
			t.Errorf("%s: got %+v from %q", name, found, *asked)
		}
	}
}

func TestWhereAServerIsAsked(t *testing.T) {
	server := Server{BasePath: "/notebook/team/lab/", Service: &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "lab"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http-lab"}}},
	}}
	options := DefaultOptions()
	if got := server.url(options, "corp.example"); got != "http://lab.team.svc.corp.example" {
		t.Errorf("in a cluster: %s", got)
	}
	options.dev = true
	if got := server.url(options, "corp.example"); got != "http://localhost:8001/api/v1/namespaces/team/services/lab:http-lab/proxy" {
		t.Errorf("in DEV mode: %s", got)
	}
}
