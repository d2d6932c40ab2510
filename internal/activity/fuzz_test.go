package activity

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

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
		ask := func(kernels string) Answer {
			answers.Store("kernels", kernels)
			answers.Store("terminals", terminals)
			return Jupyter{Server: Server(server.URL), API: "/api/"}.Probe(t.Context())
		}
		seen := ask(kernels)
		if len(seen.Cause()) > 120 {
			t.Errorf("the cause seems to quote the server: %s", seen.Err)
		}
		if seen.Busy || seen.Err != nil {
			return
		}
		var kernelList, terminalList []json.RawMessage
		trim := func(text string) []byte { return []byte(strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))) }
		if json.Unmarshal(trim(kernels), &kernelList) != nil || kernelList == nil {
			t.Fatal("an answer that is no list counts")
		}
		if json.Unmarshal(trim(terminals), &terminalList) != nil && bytes.HasPrefix(trim(terminals), []byte("[")) {
			t.Fatal("a broken list of terminals counts")
		}
		if len(seen.Times) != len(kernelList)+len(terminalList) || slices.ContainsFunc(seen.Times, time.Time.IsZero) {
			t.Errorf("%d kernels and %d terminals give the times %v", len(kernelList), len(terminalList), seen.Times)
		}
		withBusy, err := json.Marshal(append(kernelList, json.RawMessage(`{"execution_state":"busy"}`)))
		if again := ask(string(withBusy)); err != nil || !again.Busy && again.Err == nil {
			t.Errorf("a busy kernel is overlooked in %s: %v", withBusy, err)
		}
	})
}
