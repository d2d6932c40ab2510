package activity

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const (
	edited = `{"last_activity":"2026-01-01T00:00:00.123456Z"}`
	old    = `[{"execution_state":"idle","last_activity":"2026-01-01T00:00:00.123456Z"}]`
	page   = "<!DOCTYPE html>"
)

// ask probes a server that answers each path's last part with a body, a status, or a redirect to a path. It
// checks that the requests share one connection.
func ask(t *testing.T, probe Jupyter, answers map[string]string) (found string, uris []string) {
	t.Helper()
	var mutex sync.Mutex
	var clients []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		uris, clients = append(uris, r.RequestURI), append(clients, r.RemoteAddr)
		body := cmp.Or(answers[r.URL.Path], answers[path.Base(r.URL.Path)], "404")
		if code, err := strconv.Atoi(body); err == nil {
			w.WriteHeader(code)
		} else if strings.HasPrefix(body, "/") {
			http.Redirect(w, r, body, http.StatusFound)
		}
		_, _ = w.Write([]byte(body))
	}))
	probe.Server = Server(server.URL)
	answer := probe.Probe(t.Context())
	server.Close()
	if len(slices.Compact(clients)) != 1 {
		t.Errorf("%q came from %q", uris, clients)
	}
	switch {
	case answer.Err != nil:
		return "unknown", uris
	case answer.Busy:
		return "busy", uris
	}
	return fmt.Sprint(len(answer.Times), " times"), uris
}

func TestWhatJupytersAnswersShow(t *testing.T) {
	in := func(state string, connections int) string {
		return strings.Replace(old, `"idle"`, fmt.Sprintf(`%q,"connections":%d`, state, connections), 1)
	}
	with := func(kernels int) string { return fmt.Sprintf(`{"kernels":%d,%s`, kernels, edited[1:]) }
	many := func(kernels int) string { return "[" + strings.Repeat(old[1:len(old)-1]+",", kernels-1) + old[1:] }
	// want is for the scopes Everything, KernelsAndTerminals and StatusAndKernels.
	for name, test := range map[string]struct{ kernels, terminals, status, want string }{
		"nothing runs":                 {"[]", "[]", with(0), "1 times, 0 times, 1 times"},
		"all three":                    {old, "[" + edited + "]", with(1), "3 times, 2 times, 1 times"},
		"terminals are off":            {old, "404", with(1), "2 times, 1 times, 1 times"},
		"only kernels are admitted":    {old, "403", "403", "unknown, unknown, unknown"},
		"the status is refused":        {old, "[]", "401", "unknown, 1 times, unknown"},
		"a kernel that is not shown":   {"403", "[]", with(1), "unknown, unknown, unknown"},
		"a kernel that has no list":    {"404", "[]", with(1), "unknown, unknown, unknown"},
		"no kernel to show":            {"403", "[]", with(0), "unknown, unknown, 1 times"},
		"kernels that are not counted": {"403", "[]", edited, "unknown, unknown, unknown"},
		"an imitation of the status":   {page, "404", edited, "unknown, unknown, 1 times"},
		"an imitation of the kernels":  {old, page, page, "1 times, 1 times, 1 times"},
		"one that answers its health":  {old, `{"status":"alive"}`, `{"status":"alive"}`, "1 times, 1 times, 1 times"},
		"one that redirects":           {"/moved/kernels/", "/front", "/front", "1 times, 1 times, 1 times"},
		"a login for the rest":         {old, "//login.example.test/", "//login.example.test/", "unknown, unknown, unknown"},
		"a busy kernel":                {in("busy", 0), "503", "503", "busy, busy, busy"},
		"a state that we don't know":   {in("restarting", 0), "[]", with(1), "busy, busy, busy"},
		"a client waits for a kernel":  {in("starting", 1), "[]", with(1), "busy, busy, busy"},
		"a kernel stuck starting":      {in("starting", 0), "[]", with(1), "2 times, 1 times, 1 times"},
		"a dead kernel":                {in("dead", 1), "[]", with(1), "2 times, 1 times, 1 times"},
		"terminals broken":             {old, "503", with(1), "unknown, unknown, 1 times"},
		"terminals cut short":          {old, "[{", with(1), "unknown, unknown, 1 times"},
		"the status broken":            {old, "[]", "503", "unknown, 1 times, unknown"},
		"a bad time in the status":     {old, "[]", `{"last_activity":"noon"}`, "unknown, 1 times, unknown"},
		"no API":                       {"404", "404", "404", "unknown, unknown, unknown"},
		"only pages":                   {page, page, page, "unknown, unknown, unknown"},
		"null":                         {"null", "[]", with(1), "unknown, unknown, unknown"},
		"1,000 kernels":                {many(1000), "[]", "404", "1000 times, 1000 times, 1000 times"},
		"1,001 kernels":                {many(1001), "[]", "404", "unknown, unknown, unknown"},
		"no time":                      {`[{"execution_state":"idle"}]`, "[]", with(1), "unknown, unknown, unknown"},
		"a bad time":                   {`[{"execution_state":"idle","last_activity":"noon"}]`, "[]", with(1), "unknown, unknown, unknown"},
	} {
		var got []string
		for _, scope := range []Scope{Everything, KernelsAndTerminals, StatusAndKernels} {
			probe := Jupyter{API: "/lab/api/", Scope: scope}
			found, uris := ask(t, probe, map[string]string{kernels: test.kernels, terminals: test.terminals, status: test.status, "/moved/kernels/": old, "front": page})
			got = append(got, found)
			for _, uri := range uris {
				asked, isUntracked := strings.CutSuffix(uri, untracked)
				if !isUntracked && asked != "/lab/api/status" || !slices.Contains(append(probe.Paths(), "/moved/kernels/"), asked) {
					t.Errorf("%s: %s would count as activity, or is not among the probe's paths", name, uri)
				}
			}
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestCodeServerIsAskedOnlyForItsHeartbeat(t *testing.T) {
	const expired, next = `{"status":"expired","lastHeartbeat":0}`, "/api/kernels?no_track_activity=1"
	for name, test := range map[string]struct {
		optedIn             bool
		health, want, asked string
	}{
		"in use":       {true, `{"status":"alive","lastHeartbeat":1767225600000}`, "busy", "/healthz"},
		"never opened": {true, expired, "1 times", "/healthz"},
		"overloaded":   {true, "503", "unknown", "/healthz"},
		"RStudio":      {true, "404", "unknown", "/healthz " + next},
		"another's":    {true, `{"status":"ok"}`, "unknown", "/healthz " + next},
		"not opted in": {false, expired, "unknown", next},
	} {
		found, uris := ask(t, Jupyter{API: "/api/", CodeServer: test.optedIn}, map[string]string{"healthz": test.health})
		if found != test.want || strings.Join(uris, " ") != test.asked {
			t.Errorf("%s: got %s from %q", name, found, uris)
		}
	}
}
