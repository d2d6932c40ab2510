package placement

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// twoPages lists a starting pod, and then a running one or an error.
type twoPages struct {
	client.Reader
	err error
}

func (p twoPages) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	page, _ := list.(*corev1.PodList)
	if (&client.ListOptions{}).ApplyOptions(options).Continue == "" {
		page.Items, page.Continue = []corev1.Pod{podOn("a", corev1.PodPending)}, "more"
		return nil
	}
	page.Items = []corev1.Pod{podOn("b", corev1.PodRunning)}
	return p.err
}

func TestTheHolderIsKnownOnlyAfterTheLastPage(t *testing.T) {
	outOfOrder := errors.New("out of order")
	for name, test := range map[string]struct {
		mode         corev1.PersistentVolumeAccessMode
		err, wantErr error
		want         Holder
	}{
		"both pages are read":          {mode: corev1.ReadWriteOnce, want: Holder{Node: "b", Running: true}},
		"the second page fails":        {mode: corev1.ReadWriteOnce, err: outOfOrder, wantErr: outOfOrder},
		"a shared claim needs no list": {mode: corev1.ReadWriteMany, err: outOfOrder},
	} {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "lab-data"}}
		claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{test.mode}
		if got, err := FindHolder(t.Context(), twoPages{err: test.err}, claim, func(*corev1.Pod) bool { return false }); got != test.want || !errors.Is(err, test.wantErr) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}
