package probe

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
)

func addReplies(f *testing.F) {
	for _, reply := range []string{
		"", "null", "{}", "[]", "<html>", `{"has_activity":false}`, `{"has_activity":true,"last_activity":"2026-01-01T00:00:00Z"}`, `{"has_activity":"no"}`,
		`{"has_activity":null}`, `{"last_activity":" 2026-01-01t00:00:00.5+01:00"}`, `{"last_activity":"noon"}`, `{"last_activity":1}`, `{"has_activity":false} {}`,
	} {
		f.Add(reply)
	}
}

// says reports whether the reply is a JSON object with such a member. Names ignore case.
func says(reply, name string, matches func(any) bool) bool {
	decoder := json.NewDecoder(strings.NewReader(reply))
	decoder.UseNumber()
	if opening, _ := decoder.Token(); opening != json.Delim('{') || !json.Valid([]byte(reply)) {
		return false
	}
	for decoder.More() {
		var value any
		if key, _ := decoder.Token(); decoder.Decode(&value) == nil {
			if text, _ := key.(string); strings.EqualFold(text, name) && matches(value) {
				return true
			}
		}
	}
	return false
}

// checkFinding holds that only the server's own word can count toward a pause.
func checkFinding(t *testing.T, reply string, found activity.Answer) {
	switch {
	case found.Err != nil:
		if found.Busy || found.Times != nil || len(found.Err.Error()) > 512 {
			t.Errorf("a failure is %+v", found)
		}
	case found.Times != nil:
		if !says(reply, "last_activity", func(value any) bool {
			text, _ := value.(string)
			at, err := time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(text)))
			return err == nil && at.Equal(found.Latest())
		}) {
			t.Errorf("%q does not give the time %s", reply, found.Latest())
		}
	case !found.Busy && !says(reply, "has_activity", func(value any) bool { return value == false }):
		t.Errorf("%q counts as idle", reply)
	}
}

func FuzzAScriptIsIdleOnlyIfItSaysSo(f *testing.F) {
	addReplies(f)
	f.Fuzz(func(t *testing.T, reply string) {
		reply = strings.TrimSpace(reply)
		if strings.HasPrefix(reply, "\uFEFF") {
			return // the next check adds the one mark that is allowed
		}
		found := readScriptReply([]byte(reply))
		checkFinding(t, reply, found)
		if padded := readScriptReply([]byte("\uFEFF " + reply + "\r\n")); padded.Busy != found.Busy || (padded.Err == nil) != (found.Err == nil) {
			t.Errorf("%q gives %+v, and %+v as Windows would write it", reply, found, padded)
		}
	})
}

func FuzzJupyterGivesItsOwnTimeOrAFailure(f *testing.F) {
	addReplies(f)
	var body atomic.Pointer[string]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/status" {
			_, _ = w.Write([]byte(*body.Load()))
		}
	}))
	f.Cleanup(server.Close)
	f.Fuzz(func(t *testing.T, reply string) {
		body.Store(&reply)
		found := activity.Jupyter{Server: activity.Server(server.URL), API: "/api/", Scope: activity.StatusAndKernels}.Probe(t.Context())
		if checkFinding(t, strings.TrimSpace(strings.TrimPrefix(reply, "\uFEFF")), found); found.Err == nil && found.Times == nil {
			t.Errorf("%q gives neither", reply)
		}
	})
}
