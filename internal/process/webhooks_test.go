package process

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// unlistening has controller-runtime's handlers without its socket, which a test's own clock cannot wait on.
type unlistening struct {
	webhook.Server
	// base is what the real server derives each request's context from.
	base context.Context
}

func (u *unlistening) Start(ctx context.Context) error {
	u.base = ctx
	<-ctx.Done()
	return nil
}

// TestTwoReplicasKeepTheWebhooksUp, in e2e/kubelet, has the real server behind a real Service.
func TestAStoppingWebhookServerAnswersEveryRequest(t *testing.T) {
	for sinceLastRequest, wantDelay := range map[time.Duration]time.Duration{0: drainTime, time.Minute: 0} {
		synctest.Test(t, func(t *testing.T) {
			inner := &unlistening{Server: webhook.NewServer(webhook.Options{})}
			server := &drainingServer{Server: inner}
			server.Register("/validate", http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				if request.Context().Err() != nil {
					w.WriteHeader(http.StatusInternalServerError)
				}
			}))
			check := func(when, connection string) {
				answer := httptest.NewRecorder()
				server.WebhookMux().ServeHTTP(answer, httptest.NewRequestWithContext(inner.base, http.MethodPost, "/validate", http.NoBody))
				if got := answer.Header().Get("Connection"); answer.Code != http.StatusOK || got != connection {
					t.Errorf("%s, the answer is %d with Connection: %q", when, answer.Code, got)
				}
			}
			ctx, stop := context.WithCancel(t.Context())
			stopped := make(chan error)
			go func() { stopped <- server.Start(ctx) }()
			synctest.Wait()
			check("while it runs", "")

			time.Sleep(sinceLastRequest)
			stop()
			asked := time.Now()
			synctest.Wait()
			check("once it is asked to stop", "close")
			if err := <-stopped; err != nil || time.Since(asked) != wantDelay {
				t.Errorf("%s after a request, it took %s to stop, with the error %v", sinceLastRequest, time.Since(asked), err)
			}
			check("for a request that outlasts it", "close")
		})
	}
}
