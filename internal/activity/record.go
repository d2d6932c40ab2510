package activity

import (
	"context"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// ClockAnnotation holds [Verdict.Record] on a Notebook or Workspace.
	ClockAnnotation = "notebooks.kubeflow.org/idle-clock"
	// CulledAnnotation says when and why a Notebook or Workspace was culled, until its next start.
	CulledAnnotation = "notebooks.kubeflow.org/culled"
)

// Stored is what an earlier process left of a server's count.
type Stored struct {
	// Record is the object's [ClockAnnotation]. It bounds the count, but proves none: a later one may have been
	// refused, or someone may have put this one back.
	Record string
	Proof  Proof
	// Began and State stand in for this process's own [Verdict.Began] and first probe. Both are optional.
	Began time.Time
	State State
}

// Proof says that a process had seen a server idle for so long at its last answer. It comes from a place that
// applying a manifest does not change.
type Proof struct {
	Idle time.Duration
	At   time.Time
}

// record is the content of [ClockAnnotation]. Activity before Since causes no new write, so no count can begin earlier.
type record struct {
	Run    string    `json:"run"`
	Since  time.Time `json:"since"`
	Digest uint64    `json:"digest,omitempty,string"`
	text   string
}

func parseRecord(text string) (_ record, readable bool) {
	r := record{text: text}
	err := json.Unmarshal([]byte(text), &r)
	return r, err == nil && !r.Since.IsZero()
}

func (r record) with(run Run, digest uint64) record {
	r.Run, r.Digest = run.id(), digest
	text, _ := json.Marshal(r) // it has no value that could fail
	r.text = string(text)
	return r
}

// Annotations are changes to an object's annotations. A nil value removes one.
type Annotations map[string]*string

// Removals returns the changes that remove those of the keys that the object has.
func Removals(object metav1.Object, keys ...string) Annotations {
	removals := Annotations{}
	for _, key := range keys {
		if _, found := object.GetAnnotations()[key]; found {
			removals[key] = nil
		}
	}
	return removals
}

// Patch changes these keys and no others. With a resourceVersion, it fails if the object has changed since.
func (a Annotations) Patch(ctx context.Context, c client.Writer, object client.Object, resourceVersion string) error {
	metadata := map[string]any{"annotations": a}
	if resourceVersion != "" {
		metadata["resourceVersion"] = resourceVersion
	}
	patch, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return err
	}
	return c.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}
