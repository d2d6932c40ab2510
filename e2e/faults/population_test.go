package faults_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

var edits atomic.Int64

func numbered(patch string) []byte {
	return []byte(strings.ReplaceAll(patch, "#", strconv.FormatInt(edits.Add(1), 10)))
}

// slot is a place for one owner at a time.
type slot struct {
	kind            *ownerKind
	namespace, stem string
	// successions counts the deleted owners. Each leaves its name for good, so that a controller that
	// remembered names would grow.
	successions int
}

type population []*slot

func newPopulation(namespace string, stems ...string) (slots population) {
	for _, stem := range stems {
		for _, kind := range ownerKinds {
			slots = append(slots, &slot{kind: kind, namespace: namespace, stem: stem})
		}
	}
	return slots
}

// fill creates the owners that are missing.
func (p population) fill(t *testing.T) {
	t.Helper()
	for _, s := range p {
		harness.Must(t, client.IgnoreAlreadyExists(s.create(t.Context())))
	}
}

// isKept marks the owners who never ask for a restart, and whose first pod must outlast every test.
func (s *slot) isKept() bool { return s.stem == "kept" }

func (s *slot) owner() object {
	owner := &unstructured.Unstructured{Object: map[string]any{"apiVersion": s.kind.apiVersion, "kind": s.kind.name}}
	owner.SetNamespace(s.namespace)
	owner.SetName(fmt.Sprintf("%s-%s%d", strings.ToLower(s.kind.name), s.stem, s.successions))
	return owner
}

// create applies the patches to the new owner first.
func (s *slot) create(ctx context.Context, patches ...string) error {
	owner := s.owner()
	for _, patch := range append([]string{s.kind.base, s.kind.editPod}, patches...) {
		var fields map[string]any
		if err := json.Unmarshal(numbered(patch), &fields); err != nil {
			return err
		}
		merge(owner.Object, fields)
	}
	return harness.Cluster.Client.Create(ctx, owner, client.FieldValidation("Strict"))
}

func merge(target, more map[string]any) {
	for key, value := range more {
		inner, isMap := value.(map[string]any)
		if present, ok := target[key].(map[string]any); ok && isMap {
			merge(present, inner)
		} else {
			target[key] = value
		}
	}
}

// edit creates the owner if there is none.
func (s *slot) edit(ctx context.Context, patch string) error {
	err := harness.Cluster.Client.Patch(ctx, s.owner(), client.RawPatch(types.MergePatchType, numbered(patch)), client.FieldValidation("Strict"))
	if apierrors.IsNotFound(err) {
		return s.create(ctx)
	}
	return err
}

func (s *slot) delete(ctx context.Context, how metav1.DeletionPropagation) error {
	err := client.IgnoreNotFound(harness.Cluster.Client.Delete(ctx, s.owner(), client.PropagationPolicy(how)))
	if err == nil {
		s.successions++
	}
	return err
}

// recreate gives the garbage collector no time for the old owner's children.
func (s *slot) recreate(ctx context.Context) error {
	if err := harness.Cluster.Client.Delete(ctx, s.owner()); client.IgnoreNotFound(err) != nil {
		return err
	}
	return s.create(ctx)
}
