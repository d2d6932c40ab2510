package events

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

func TestLastSeenTakesTheTimeOfEitherEventAPI(t *testing.T) {
	created, once, last, series := time.Unix(1, 0), time.Unix(2, 0), time.Unix(3, 0), time.Unix(4, 0)
	for want, event := range map[time.Time]corev1.Event{
		created: {Series: &corev1.EventSeries{}},
		once:    {EventTime: metav1.NewMicroTime(once)},
		last:    {EventTime: metav1.NewMicroTime(once), LastTimestamp: metav1.NewTime(last)},
		series:  {LastTimestamp: metav1.NewTime(last), Series: &corev1.EventSeries{LastObservedTime: metav1.NewMicroTime(series)}},
	} {
		event.CreationTimestamp = metav1.NewTime(created)
		if got := LastSeen(&event); !got.Equal(want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

// pagedEvents lists two pages, and then reports a deletion and a change.
type pagedEvents struct {
	corev1client.EventInterface
	listErr error
}

func named(name string) *corev1.Event {
	return &corev1.Event{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: "2"}}
}

func (p pagedEvents) Events(string) corev1client.EventInterface { return p }

func (p pagedEvents) List(_ context.Context, options metav1.ListOptions) (*corev1.EventList, error) {
	if options.Continue == "" {
		return &corev1.EventList{ListMeta: metav1.ListMeta{Continue: "more"}, Items: []corev1.Event{*named("first page")}}, nil
	}
	return &corev1.EventList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}, Items: []corev1.Event{*named("second page")}}, p.listErr
}

func (pagedEvents) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	changes := watch.NewRaceFreeFake()
	changes.Delete(named("deleted"))
	changes.Modify(named("changed"))
	return changes, nil
}

func TestFollowSaysWhenTheListIsOverEvenIfItFailed(t *testing.T) {
	for _, test := range []struct {
		listErr error
		want    []string
	}{
		{nil, []string{"first page", "second page", "listed", "changed"}},
		{errors.New("out of order"), []string{"first page", "listed"}},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		var got []string
		note := func(what string) {
			if got = append(got, what); len(got) == len(test.want) {
				cancel()
			}
		}
		Follow(ctx, pagedEvents{listErr: test.listErr}, "", func(event *corev1.Event) { note(event.Name) }, func() { note("listed") })
		if cancel(); !slices.Equal(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
