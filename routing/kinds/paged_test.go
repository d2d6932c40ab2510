//go:build !unit

package kinds_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
)

// The etcd of environment.yml is too old for a streamed list, so the informer falls back on a plain one.
func TestAPageIsCutDownBeforeTheNextIsRead(t *testing.T) {
	const overOnePage = 501
	w := newWidgets(t)
	testbed.Install(t, w.crd)
	for i := range overOnePage {
		w.create(t, fmt.Sprint("w", i))
	}
	laterPages := func() int { return len(w.Requests("/widgets.*continue=")) }
	atFirstObject := sync.OnceValue(laterPages)
	watch := w.watch(t, nil, kinds.Options{Transform: func(object any) (any, error) {
		atFirstObject()
		return object, nil
	}})
	testbed.Must(t, watch.WaitForSync(t.Context()))
	cached, err := watch.Reader()
	testbed.Must(t, err)
	list := untyped.EmptyList(w.kind)
	testbed.Must(t, cached.List(t.Context(), list))
	testbed.Must(t, errors.Join(
		testbed.Equal("objects", len(list.Items), overOnePage),
		testbed.Equal("later pages at the first object", atFirstObject(), 0),
		testbed.Equal("later pages", laterPages(), 1),
	))
}
