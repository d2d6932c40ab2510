package culling

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
)

func FuzzAnIdleTimeIsPositiveAndWithinTheCap(f *testing.F) {
	for _, text := range []string{
		"", "90", "1440", "2h", " 2H\r\n", "1h 30m", "never", "NEVER", "0", "-1", "-5", "1.5", "153722868", "9223372036854775807ns", "1d", "٣",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		options := DefaultOptions()
		options.maxIdleTime = limit(48 * time.Hour)
		inForce, flaw := options.idleTimeFor(map[string]string{idleTimeAnnotation: text})
		if inForce <= 0 || inForce > options.maxIdleTime {
			t.Errorf("%q gives %s", text, inForce)
		}
		parsed, err := parseLimit(text)
		if again, againErr := parseLimit(" " + strings.ToLower(text) + "\r\n"); again != parsed || (err == nil) != (againErr == nil) {
			t.Errorf("%q gives %s, and %s in lower case with spaces", text, parsed, again)
		}
		if err != nil {
			if strings.TrimSpace(text) != "" && (flaw == "" || inForce != options.maxIdleTime) {
				t.Errorf("%q is unreadable, and gives %s with the warning %q", text, inForce, flaw)
			}
			return
		}
		if minutes, err := strconv.ParseInt(text, 10, 64); err == nil && int64(time.Duration(parsed)/time.Minute) != minutes {
			t.Errorf("%q minutes are %s", text, parsed)
		}
		if again, err := parseLimit(parsed.String()); parsed <= 0 || err != nil || again != parsed {
			t.Errorf("%q is printed as %s, which gives %s, %v", text, parsed, again, err)
		}
	})
}

func FuzzOnlyAFullAnswerCanShowAServerIdle(f *testing.F) {
	bodies := []string{
		`[]`, `null`, `[null]`, `{}`, `<html>`, `[{"execution_state":"idle","last_activity":"2026-01-01T00:00:00.123456Z"}]`,
		`[{"execution_state":"busy"}]`, `[{"execution_state":"idle"}]`, `[{"last_activity":"9999-01-01T00:00:00+01:00"}]`,
	}
	for _, kernels := range bodies {
		for _, terminals := range bodies {
			f.Add(kernels, terminals)
		}
	}
	var answers sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, _ := answers.Load(path.Base(r.URL.Path))
		body, _ := answer.(string)
		_, _ = w.Write([]byte(body))
	}))
	f.Cleanup(server.Close)

	f.Fuzz(func(t *testing.T, kernels, terminals string) {
		ask := func(kernels string) finding {
			answers.Store("kernels", kernels)
			answers.Store("terminals", terminals)
			return probe(t.Context(), activity.Server(server.URL), "/", false)
		}
		seen := ask(kernels)
		if len(seen.unknown) > 120 {
			t.Errorf("the cause seems to quote the server: %s", seen.unknown)
		}
		if seen.Busy || seen.unknown != "" {
			return
		}
		var kernelList, terminalList []json.RawMessage
		if json.Unmarshal([]byte(kernels), &kernelList) != nil || json.Unmarshal([]byte(terminals), &terminalList) != nil || kernelList == nil || terminalList == nil {
			t.Fatal("an answer that is no list counts")
		}
		if len(seen.Times) != len(kernelList)+len(terminalList) || slices.ContainsFunc(seen.Times, time.Time.IsZero) {
			t.Errorf("%d kernels and %d terminals give the times %v", len(kernelList), len(terminalList), seen.Times)
		}
		withBusy, err := json.Marshal(append(kernelList, json.RawMessage(`{"execution_state":"busy"}`)))
		if again := ask(string(withBusy)); err != nil || !again.Busy && again.unknown == "" {
			t.Errorf("a busy kernel is overlooked in %s: %v", withBusy, err)
		}
	})
}
