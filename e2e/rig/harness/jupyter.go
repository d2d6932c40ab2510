package harness

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// Jupyter is a client of a Jupyter server.
type Jupyter struct {
	// URL is the server's base, with its final slash.
	URL   string
	Token string
}

// Kernel is a running kernel, with its WebSocket open.
type Kernel struct {
	socket *websocket.Conn
}

func (j Jupyter) header() http.Header {
	// A server without a token wants a cookie and a header that agree.
	header := http.Header{"Cookie": {"_xsrf=00"}, "X-Xsrftoken": {"00"}}
	if j.Token != "" {
		header.Set("Authorization", "token "+j.Token)
	}
	return header
}

// Open creates a "kernels" or "terminals" resource once the server answers, and connects to it.
func (j Jupyter) Open(t testing.TB, collection string) *websocket.Conn {
	t.Helper()
	var answer Answer
	Eventually(t, func() (err error) {
		if answer, err = Do(t.Context(), http.MethodPost, j.URL+"api/"+collection, j.header(), "{}"); err != nil {
			return err
		}
		return Expect(answer.Status/100 == 2, "POST %sapi/%s gives %d: %.200s", j.URL, collection, answer.Status, answer.Body)
	})
	var created struct{ ID, Name string }
	Must(t, json.Unmarshal([]byte(answer.Body), &created))
	path := "api/kernels/" + created.ID + "/channels"
	if collection == "terminals" {
		path = "terminals/websocket/" + created.Name
	}
	socket, _, err := websocket.Dial(t.Context(), j.URL+path, &websocket.DialOptions{HTTPHeader: j.header()}) //nolint:bodyclose // Dial closes it
	Must(t, err)
	t.Cleanup(func() { _ = socket.CloseNow() })
	return socket
}

// StartKernel starts the server's default kernel.
func (j Jupyter) StartKernel(t testing.TB) Kernel {
	t.Helper()
	return Kernel{j.Open(t, "kernels")}
}

type kernelMessage struct {
	Type    string `json:"msg_type"`
	Content struct {
		Data   map[string]any `json:"data"`
		Evalue string         `json:"evalue"`
	} `json:"content"`
}

// Begin sends a cell, and returns once the kernel has started on it.
func (k Kernel) Begin(t testing.TB, code string) {
	t.Helper()
	Must(t, wsjson.Write(t.Context(), k.socket, map[string]any{
		"channel":       "shell",
		"header":        map[string]string{"msg_id": rand.Text(), "msg_type": "execute_request", "session": "test", "username": "test", "version": "5.3"},
		"parent_header": map[string]string{},
		"metadata":      map[string]string{},
		"content":       map[string]any{"code": code, "silent": false},
	}))
	k.await(t, "execute_input")
}

// Run returns the value of a cell, as text.
func (k Kernel) Run(t testing.TB, code string) any {
	t.Helper()
	k.Begin(t, code)
	return k.await(t, "execute_result").Content.Data["text/plain"]
}

func (k Kernel) await(t testing.TB, messageType string) kernelMessage {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), waitTimeout)
	defer cancel()
	for {
		var message kernelMessage
		Must(t, wsjson.Read(ctx, k.socket, &message))
		switch message.Type {
		case messageType:
			return message
		case "error":
			t.Fatalf("the cell failed: %s", message.Content.Evalue)
		}
	}
}
