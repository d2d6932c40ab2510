package faults_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type action func(context.Context, *slot) error

func editing(patchOf func(*ownerKind) string) action {
	return func(ctx context.Context, s *slot) error { return s.edit(ctx, cmp.Or(patchOf(s.kind), editLabel)) }
}

func deleting(how metav1.DeletionPropagation) action {
	return func(ctx context.Context, s *slot) error { return s.delete(ctx, how) }
}

var (
	// harmless edits must restart nothing.
	harmless = []action{editing(func(*ownerKind) string { return editLabel }), editing(func(k *ownerKind) string { return k.editRoute })}

	everyday = append([]action{
		editing(func(k *ownerKind) string { return k.editPod }), editing(func(k *ownerKind) string { return k.editPod }),
		editing(func(k *ownerKind) string { return k.stop }), editing(func(k *ownerKind) string { return k.stop }),
		editing(func(k *ownerKind) string { return k.start }), editing(func(k *ownerKind) string { return k.start }),
		deleting(metav1.DeletePropagationBackground), deleting(metav1.DeletePropagationForeground),
	}, harmless...)
)

// stream is what users do meanwhile. Its choices depend only on the seed.
type stream struct {
	// stop returns once the last action is over.
	stop func()

	mutex   sync.Mutex
	done    int
	lastErr error
}

func startStream(t *testing.T, slots population, actions []action) *stream {
	choices, s := random(t, "stream"), &stream{}
	s.stop = repeat(t, length(100*time.Millisecond, 300*time.Millisecond), func() {
		chosen, allowed := slots[choices.IntN(len(slots))], actions
		if chosen.isKept() {
			allowed = harmless
		}
		err := allowed[choices.IntN(len(allowed))](t.Context(), chosen)
		// Anything else may be the fault at work.
		if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
			t.Errorf("the stream's edit of %s is wrong: %v", describe(chosen.owner()), err)
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if s.lastErr = err; err == nil {
			s.done++
		}
	})
	return s
}

func (s *stream) progress() (done int, lastErr error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.done, s.lastErr
}

// await returns once that many more actions have succeeded.
func (s *stream) await(t *testing.T, actions int) {
	t.Helper()
	done, _ := s.progress()
	for goal := done + actions; done < goal; {
		before := done
		eventually(t, func() (err error) {
			if done, err = s.progress(); done == before {
				return errors.Join(fmt.Errorf("the stream is stuck after %d actions", done), err)
			}
			return nil
		})
	}
}

// repeat runs the step with pauses between, until it is stopped or the test ends.
func repeat(t *testing.T, pause time.Duration, step func()) (stop func()) {
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(pause):
				step()
			}
		}
	})
	stop = sync.OnceFunc(func() { close(stopped); running.Wait() })
	t.Cleanup(stop)
	return stop
}
