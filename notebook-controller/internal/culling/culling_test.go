package culling

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
		"a time of the previous pod": {"2025-01-01T00:00:00Z", time.Time{}, ago(1), ago(1)},
	} {
		pod := &corev1.Pod{Status: corev1.PodStatus{StartTime: &metav1.Time{Time: test.started}}}
		if got := lastActivity(test.stored, test.reported, pod, noon); !got.Equal(test.want) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestACrashCountsAsActivity(t *testing.T) {
	started := noon.Add(-time.Minute)
	for restarts, want := range []time.Time{noon.Add(-2 * time.Hour), started} {
		pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
			RestartCount: int32(restarts), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(started)}},
		}}}}
		if got := lastActivity("2026-01-05T10:00:00Z", time.Time{}, pod, noon); !got.Equal(want) {
			t.Errorf("after %d restarts: got %s, want %s", restarts, got, want)
		}
	}
}

func TestWhichAnswersAreIdle(t *testing.T) {
	const (
		old    = `[{"execution_state":"idle","last_activity":"2026-01-01T00:00:00.123456Z"}]`
		recent = `[{"execution_state":"idle","last_activity":"2026-01-05T11:59:00Z"}]`
	)
	statuses := map[string]int{"302": 302, "403": 403, "404": 404, "503": 503}
	for name, test := range map[string]struct {
		kernels, terminals string
		idle, unknown      bool
	}{
		"nothing runs":          {"[]", "[]", true, false},
		"all old":               {old, old, true, false},
		"terminals refused":     {old, "403", true, false},
		"terminals off":         {old, "404", true, false},
		"a recent kernel":       {recent, "403", false, false},
		"a recent terminal":     {old, recent, false, false},
		"a busy kernel":         {strings.Replace(old, "idle", "busy", 1), "503", false, false},
		"a starting kernel":     {`[{"execution_state":"starting"}]`, "[]", false, false},
		"terminals broken":      {old, "503", false, true},
		"kernels refused":       {"403", "[]", false, true},
		"no kernels API":        {"404", "404", false, true},
		"a redirect to a login": {"302", "[]", false, true},
		"a web page":            {"<html>", "[]", false, true},
		"null":                  {"null", "[]", false, true},
		"an object":             {"{}", "[]", false, true},
		"1,000 kernels":         {"[" + strings.Repeat(old[1:len(old)-1]+",", 999) + old[1:], "[]", true, false},
		"1,001 kernels":         {"[" + strings.Repeat(old[1:len(old)-1]+",", 1000) + old[1:], "[]", false, true},
		"no time":               {`[{"execution_state":"idle"}]`, "[]", false, true},
		"a bad time":            {`[{"execution_state":"idle","last_activity":"noon"}]`, "[]", false, true},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body := map[string]string{"kernels": test.kernels, "terminals": test.terminals}[path.Base(r.URL.Path)]
			if status, ok := statuses[body]; ok {
				w.WriteHeader(status)
			}
			_, _ = w.Write([]byte(body))
		}))
		seen := probe(t.Context(), server.URL+"/api/")
		server.Close()

		last := lastActivity("2026-01-02T00:00:00Z", new(schedule).clock.Latest(noon, seen.times...), &corev1.Pod{}, noon)
		options := DefaultOptions()
		if idle := options.isIdle(seen, last, options.idleTime, noon); idle != test.idle || (seen.unknown != "") != test.unknown {
			t.Errorf("%s: idle is %t, after %+v", name, idle, seen)
		}
		if options.isIdle(seen, last, never, noon) {
			t.Errorf("%s: an exempt Notebook is idle", name)
		}
		if options.cullUnknown = true; test.unknown && !options.isIdle(seen, last, options.idleTime, noon) {
			t.Errorf("%s: not idle, though unknown counts as idle", name)
		}
	}
}

func TestWhereAServerIsAsked(t *testing.T) {
	server := Server{BasePath: "/notebook/team/lab/", Service: &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "lab"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http-lab"}}},
	}}
	options := DefaultOptions()
	if got := server.apiURL(options, "corp.example"); got != "http://lab.team.svc.corp.example/notebook/team/lab/api/" {
		t.Errorf("in a cluster: %s", got)
	}
	options.dev = true
	if got := server.apiURL(options, "corp.example"); got != "http://localhost:8001/api/v1/namespaces/team/services/lab:http-lab/proxy/notebook/team/lab/api/" {
		t.Errorf("in DEV mode: %s", got)
	}
}
