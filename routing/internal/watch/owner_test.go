package watch

import (
	"context"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

func owner(uid types.UID) client.Object {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "lab", UID: uid}}
}

func TestARecordLivesAsLongAsItsOwner(t *testing.T) {
	uncachedLifetime = 200 * time.Millisecond
	created := func(uid types.UID) func(*Owners) { return func(o *Owners) { o.observe(nil, owner(uid), false) } }
	deleted := func(uid types.UID) func(*Owners) { return func(o *Owners) { o.observe(owner(uid), nil, false) } }
	tracked := func(uid types.UID) func(*Owners) { return func(o *Owners) { o.Track(owner(uid)) } }
	for name, test := range map[string]struct {
		steps []func(*Owners)
		want  []types.UID
	}{
		"deleted":                           {[]func(*Owners){created("a"), tracked("a"), deleted("a")}, nil},
		"deleted during its reconcile":      {[]func(*Owners){created("a"), deleted("a"), tracked("a")}, nil},
		"reconciled before its event":       {[]func(*Owners){tracked("a"), created("a")}, []types.UID{"a"}},
		"replaced before the events arrive": {[]func(*Owners){created("a"), tracked("b"), deleted("a"), created("b")}, []types.UID{"b"}},
		"replaced by one that is ignored":   {[]func(*Owners){created("a"), tracked("a"), deleted("a"), created("b")}, []types.UID{""}},
	} {
		t.Run(name, func(t *testing.T) {
			o := &Owners{Manager: struct{ manager.Manager }{}, records: map[string]map[string]*Owner{}}
			for _, step := range test.steps {
				step(o)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			var got []types.UID
			if await(ctx, func() bool {
				got = nil
				o.Each(client.ObjectKey{}, func(record *Owner, _ client.Object) { got = append(got, record.tracked) })
				return slices.Equal(got, test.want)
			}) != nil {
				t.Errorf("the records are of %q, not %q", got, test.want)
			}
		})
	}
}
