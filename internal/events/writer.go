// Package events writes Events without repeating them, and follows other objects' Events without
// storing them.
package events

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/reference"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const (
	maxMessageLength = 1024
	maxNameStem      = 200
	refreshPeriod    = 5 * time.Minute
)

// Note is the content of an Event.
type Note struct {
	Type, Reason, Message string
}

// Writer writes Events under names derived from their content, so that it finds them again after a
// restart. client-go's recorders name an Event by its time, and would repeat it.
type Writer struct {
	client    client.Client
	server    client.Reader // never reads from a cache
	component string
	started   time.Time
	preferred []schema.GroupVersionKind
}

// NewWriter returns a writer whose Events name component as their source. For a kind with several
// versions, give the one that the API server prefers: kubectl events --for finds only Events that name it.
func NewWriter(mgr manager.Manager, component string, preferred ...schema.GroupVersionKind) *Writer {
	return &Writer{client: mgr.GetClient(), server: mgr.GetAPIReader(), component: component, started: time.Now(), preferred: preferred}
}

// Announce records that a state has begun. If the Event was last written before this process started, the
// controller has only found the same state again, and Announce writes nothing.
func (w *Writer) Announce(ctx context.Context, about client.Object, note Note) error {
	return w.write(ctx, about, note, time.Now(), func(last time.Time) bool { return last.After(w.started) })
}

// Record records something that happened at the given time, unless the Event covers that time already.
func (w *Writer) Record(ctx context.Context, about client.Object, note Note, at time.Time) error {
	return w.write(ctx, about, note, at, func(last time.Time) bool { return at.Truncate(time.Second).After(last) })
}

// Refresh is [Writer.Record] for something that keeps happening, such as a crash loop. It updates the Event at
// most once in five minutes.
func (w *Writer) Refresh(ctx context.Context, about client.Object, note Note, at time.Time) error {
	return w.write(ctx, about, note, at, func(last time.Time) bool { return at.Sub(last) >= refreshPeriod })
}

func (w *Writer) write(ctx context.Context, about client.Object, note Note, at time.Time, recurs func(last time.Time) bool) error {
	note.Message = Truncate(note.Message)
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q", about.GetUID(), note))
	stem := strings.TrimRight(about.GetName()[:min(len(about.GetName()), maxNameStem)], ".-")
	key := client.ObjectKey{Namespace: cmp.Or(about.GetNamespace(), metav1.NamespaceDefault), Name: fmt.Sprintf("%s.%x", stem, sum[:8])}

	stored := &corev1.Event{}
	err := w.server.Get(ctx, key, stored)
	switch {
	case apierrors.IsNotFound(err):
		err = w.create(ctx, key, about, note, at)
	case err == nil && recurs(stored.LastTimestamp.Time):
		patch := client.MergeFrom(stored.DeepCopy())
		stored.Count++
		stored.LastTimestamp = metav1.NewTime(at)
		err = w.client.Patch(ctx, stored, patch)
	}
	if err == nil || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return fmt.Errorf("write event %s: %w", note.Reason, err)
}

func (w *Writer) create(ctx context.Context, key client.ObjectKey, about client.Object, note Note, at time.Time) error {
	involved, err := reference.GetReference(w.client.Scheme(), about)
	if err != nil {
		return err
	}
	for _, kind := range w.preferred {
		if kind.GroupKind() == involved.GroupVersionKind().GroupKind() {
			involved.SetGroupVersionKind(kind)
		}
	}
	return w.client.Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		InvolvedObject: *involved,
		Type:           note.Type, Reason: note.Reason, Message: note.Message,
		Source: corev1.EventSource{Component: w.component}, ReportingController: w.component,
		Count: 1, FirstTimestamp: metav1.NewTime(at), LastTimestamp: metav1.NewTime(at),
	})
}

// Truncate cuts a message that may quote a tenant's input to a size fit for an Event or a status.
func Truncate(message string) string {
	if len(message) > maxMessageLength {
		message = message[:maxMessageLength-3] + "..."
	}
	return strings.ToValidUTF8(message, "")
}
