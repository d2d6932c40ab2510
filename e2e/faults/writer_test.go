package faults_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

const writerPause = 50 * time.Millisecond

// rewrite is one pass of a policy engine that changes objects after they are stored.
func rewrite(t *testing.T, matches func(object) bool, change func(object)) {
	for _, stored := range recorded.find(matches) {
		changed := stored.DeepCopy()
		if change(changed); field(changed, "spec") != field(stored, "spec") || field(changed, "metadata") != field(stored, "metadata") {
			err := harness.Cluster.Client.Patch(t.Context(), changed, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
			// After a conflict, the next pass tries again.
			if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) && t.Context().Err() == nil {
				t.Errorf("the other writer cannot change %s: %v", describe(stored), err)
			}
		}
	}
}

func isKeptChild(o object) bool {
	return o.GetNamespace() == home && isOurs(o) && strings.Contains(o.GetName(), "-kept")
}

func TestAnotherWriterKeepsLabellingTheChildren(t *testing.T) {
	f := begin(t)
	label := func(key string) {
		rewrite(t, isOurs, func(child object) { child.SetLabels(labels.Merge(child.GetLabels(), labels.Set{key: "yes"})) })
	}
	labelled := func(key string) error {
		lacking := recorded.find(func(o object) bool { return isOurs(o) && o.GetLabels()[key] == "" })
		return harness.Expect(len(lacking) == 0, "%d children lack the label %s", len(lacking), key)
	}
	const first, second = "example.test/first", "example.test/second"
	stopWriter := repeat(t, writerPause, func() { label(first) })
	users := startStream(t, residents, everyday)
	users.await(t, length(15, 200))
	users.stop()
	f.checkInvariants(t)
	eventually(t, func() error { return labelled(first) })
	stopWriter()

	before := len(writes(t))
	eventually(t, func() error { label(second); return labelled(second) })
	f.checkInvariants(t)
	if written := writes(t)[before:]; len(written) > 0 {
		t.Errorf("a foreign label made the controllers write: %v", written)
	}
	harness.Must(t, errors.Join(labelled(first), labelled(second)))
}

// Unlike a webhook's, such a change comes after our write, so each side sees the other undo its own.
func TestAnotherWriterKeepsPuttingItsDefaultsBack(t *testing.T) {
	f := begin(t)
	contested := func(o object) bool {
		// A writer that changed a pod's template would itself restart the pod.
		return isKeptChild(o) && (isRoute(o) || o.GetKind() == "Service")
	}
	before, began := len(writes(t)), time.Now()
	stopWriter := repeat(t, writerPause, func() { rewrite(t, contested, func(child object) { addDefaults(child, "fixed") }) })
	others := slices.DeleteFunc(slices.Clone(residents), (*slot).isKept)
	users := startStream(t, others, everyday)
	users.await(t, length(20, 300))
	eventually(t, func() error {
		told := recorded.find(func(o object) bool { return strings.Contains(field(o, "status"), owned.ErrContested.Error()) })
		return harness.Expect(len(told) > 0, "no owner's status tells of the other writer")
	})
	stopWriter()
	users.stop()

	repairs := map[string]int{}
	for _, request := range writes(t)[before:] {
		if target := request.ObjectRef; request.Verb == "patch" && target.Subresource == "" && request.ResponseStatus.Code == http.StatusOK && strings.Contains(target.Name, "-kept") {
			repairs[target.Resource+" "+target.Name]++
		}
	}
	lasted := time.Since(began)
	most := mostRepairs(lasted)
	t.Logf("Repairs in %s: %v", lasted.Round(time.Second), repairs)
	for _, child := range recorded.find(contested) {
		if count := repairs[strings.ToLower(child.GetKind())+"s "+child.GetName()]; count > most {
			t.Errorf("%s was repaired %d times, where %d should do", describe(child), count, most)
		}
	}
	eventually(t, func() error {
		left := recorded.find(func(o object) bool {
			spec := field(o, "spec")
			return contested(o) && (strings.Contains(spec, "appProtocol") || strings.Contains(spec, "stamp-") || strings.Contains(spec, `"1h"`))
		})
		return harness.Expect(len(left) == 0 && len(repairs) > 0, "%d children still have the other writer's defaults, after the repairs %v", len(left), repairs)
	})
	f.checkInvariants(t)
}
