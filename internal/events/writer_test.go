package events

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// recorder has a stored Event if lastSeen is set, and notes the write that it gets.
type recorder struct {
	client.Client
	lastSeen   time.Time
	writeErr   error
	verb, name string
}

func (r *recorder) Scheme() *runtime.Scheme { return scheme.Scheme }

func (r *recorder) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	event, ok := object.(*corev1.Event)
	if !ok || r.lastSeen.IsZero() {
		return apierrors.NewNotFound(corev1.Resource("events"), key.Name)
	}
	event.LastTimestamp = metav1.NewTime(r.lastSeen)
	return nil
}

func (r *recorder) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	r.verb, r.name = "create", object.GetName()
	return r.writeErr
}

func (r *recorder) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	r.verb = "patch"
	return r.writeErr
}

func TestAnEventIsWrittenOnlyIfItIsNews(t *testing.T) {
	started := time.Unix(1000, 0)
	happened := started.Add(2500 * time.Millisecond)
	for name, test := range map[string]struct {
		lastSeen         time.Time
		announce, record string
	}{
		"no Event":                       {time.Time{}, "create", "create"},
		"one from before this process":   {started.Add(-time.Second), "", "patch"},
		"an earlier one of this process": {started.Add(time.Second), "patch", "patch"},
		"one of the same second":         {started.Add(2 * time.Second), "patch", ""},
	} {
		announced, recorded := &recorder{lastSeen: test.lastSeen}, &recorder{lastSeen: test.lastSeen}
		err := errors.Join(
			(&Writer{client: announced, server: announced, started: started}).Announce(t.Context(), &corev1.Pod{}, Note{}),
			(&Writer{client: recorded, server: recorded, started: started}).Record(t.Context(), &corev1.Pod{}, Note{}, happened),
		)
		if err != nil || announced.verb != test.announce || recorded.verb != test.record {
			t.Errorf("%s: Announce does %q and Record %q: %v", name, announced.verb, recorded.verb, err)
		}
	}
}

func TestAnEventsNameIsValidAndDependsOnlyOnItsObjectAndContent(t *testing.T) {
	nameOf := func(uid types.UID, message string) string {
		server := &recorder{}
		about := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: strings.Repeat("a.", 126) + "a", UID: uid}}
		if err := (&Writer{client: server, server: server}).Announce(t.Context(), about, Note{Message: message}); err != nil {
			t.Fatal(err)
		}
		return server.name
	}
	name := nameOf("first", "a")
	if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
		t.Errorf("%s: %v", name, problems)
	}
	if name != nameOf("first", "a") || name == nameOf("second", "a") || name == nameOf("first", "b") {
		t.Errorf("%s does not identify its object and content", name)
	}
}

func TestOnlyAFailureThatARetryCanFixIsReturned(t *testing.T) {
	terminating := apierrors.NewForbidden(corev1.Resource("events"), "a", errors.New("terminating"))
	terminating.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause}}
	for cause, returned := range map[error]bool{
		terminating: false,
		apierrors.NewAlreadyExists(corev1.Resource("events"), "a"):                  false,
		apierrors.NewForbidden(corev1.Resource("events"), "a", errors.New("quota")): true,
	} {
		if err := (&Writer{client: &recorder{writeErr: cause}, server: &recorder{}}).Announce(t.Context(), &corev1.Pod{}, Note{}); (err != nil) != returned {
			t.Errorf("%v gives %v", cause, err)
		}
	}
}

func TestTruncateCutsAtACharacter(t *testing.T) {
	for message, want := range map[string]string{
		strings.Repeat("a", 1024): strings.Repeat("a", 1024),
		strings.Repeat("a", 1025): strings.Repeat("a", 1021) + "...",
		strings.Repeat("é", 513):  strings.Repeat("é", 510) + "...",
		"a\xffb":                  "ab",
	} {
		if got := Truncate(message); got != want {
			t.Errorf("%d bytes give %q", len(message), got)
		}
	}
}
