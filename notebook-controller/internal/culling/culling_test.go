package culling

import (
	"flag"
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
		"a time of the previous pod": {"2025-01-01T00:00:00Z", time.Time{}, ago(1), noon},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(test.started)}}
		if got := lastActivity(test.stored, test.reported, pod, noon); got != test.want.Format(time.RFC3339) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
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

func TestOnlyAServerWithoutABaseURLIsAskedForItsHeartbeat(t *testing.T) {
	options := DefaultOptions()
	if options.jupyter("/").CodeServer {
		t.Error("it is asked by default")
	}
	options.codeServer = true
	if !options.jupyter("/").CodeServer || options.jupyter("/lab/").CodeServer {
		t.Error("the base path does not decide")
	}
}
