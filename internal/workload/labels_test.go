package workload

import (
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func TestWhichKeysArePassedOn(t *testing.T) {
	for key, want := range map[string]struct{ label, annotation bool }{
		"team": {true, true}, "kueue.x-k8s.io/queue-name": {true, true}, "app.kubernetes.io/name": {true, true}, "not-velero.io/a": {true, true},
		"app.kubernetes.io/instance": {}, "argocd.argoproj.io/instance": {}, "helm.toolkit.fluxcd.io/name": {}, "kapp.k14s.io/app": {},
		"applyset.kubernetes.io/part-of": {}, "routing.kubeflow.org/child": {},
		"statefulset": {annotation: true}, "sidecar.istio.io/status": {label: true}, "ambient.istio.io/redirection": {label: true},
	} {
		owner := map[string]string{key: "a"}
		if label, annotation := len(PassedLabels(owner)) == 1, len(PassedAnnotations(owner)) == 1; label != want.label || annotation != want.annotation {
			t.Errorf("%s passes as a label: %t, and as an annotation: %t", key, label, annotation)
		}
	}
}

func TestOnlyTheTrackingLabelsThatWeCopiedAreDropped(t *testing.T) {
	workload := &metav1.ObjectMeta{Labels: map[string]string{"velero.io/restore-name": "theirs", "note": "theirs"}}
	routing.CopyMetadata(&metav1.ObjectMeta{Labels: map[string]string{"team": "ours", "app.kubernetes.io/instance": "ours"}}, workload)
	if !dropTrackingLabels(workload) || dropTrackingLabels(workload) ||
		!maps.Equal(workload.Labels, map[string]string{"velero.io/restore-name": "theirs", "note": "theirs", "team": "ours"}) {
		t.Errorf("got %v", workload)
	}
}
