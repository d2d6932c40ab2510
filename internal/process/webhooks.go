package process

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const (
	// This is the longest timeout that the API server allows a webhook.
	admissionTimeout = 30 * time.Second
	// If the last request is more recent than this at shutdown, the server keeps serving for this long.
	drainTime = time.Second
)

// drainingServer stops without failing a request. The API server keeps its connections to a pod that
// has left its Service, so requests arrive until the end, and it does not retry one that fails.
type drainingServer struct {
	webhook.Server
	stopping    atomic.Bool
	lastRequest atomic.Pointer[time.Time]
}

func (s *drainingServer) Register(path string, hook http.Handler) {
	s.Server.Register(path, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		s.lastRequest.Store(new(time.Now()))
		if s.stopping.Load() {
			// The next connection goes to another replica.
			w.Header().Set("Connection", "close")
		}
		// controller-runtime cancels each request's context at shutdown. A webhook that reads from the API server
		// would then fail, and deny the request.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(request.Context()), admissionTimeout)
		defer cancel()
		hook.ServeHTTP(w, request.WithContext(ctx))
	}))
}

func (s *drainingServer) Start(ctx context.Context) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() {
		s.stopping.Store(true)
		if last := s.lastRequest.Load(); last != nil && time.Since(*last) < drainTime {
			time.Sleep(drainTime)
		}
		stop()
	})()
	return s.Server.Start(serving)
}
