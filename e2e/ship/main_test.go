// Package ship_test tests what an operator installs: the images, the manifests and their overlays.
package ship_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const crdKind = "CustomResourceDefinition"

var (
	controllers = []string{"notebook-controller", "tensorboard-controller", "pvcviewer-controller", "workspaces-controller"}
	modes       = []string{"sidecar", "waypoint", "profile-waypoint", "both", "ambient", "standalone"}
)

func TestMain(m *testing.M) {
	// What the samples serve does not matter here, so the slow real servers stay off.
	ok := node.Serve(func(*node.Pod, int32) http.Handler {
		return http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	})
	quick := node.Images{"jupyterlab": ok, "tensorflow": ok}
	types := []func(*runtime.Scheme) error{apiextensionsv1.AddToScheme, securityv1.AddToScheme}
	harness.Main(m, cluster.Options{Types: types, AggregateRoles: true}, quick)
}

// run returns a program's standard output, or an error with all of its output.
func run(stdin []byte, program string, args ...string) (string, error) {
	command := exec.CommandContext(context.Background(), program, args...)
	var stderr strings.Builder
	command.Dir, command.Stdin, command.Stderr = process.Root(), bytes.NewReader(stdin), &stderr
	// A test must reach neither its runner's cluster nor their registry credentials.
	command.Env = append(os.Environ(), "KUBECONFIG="+harness.Cluster.Kubeconfig, "KUBECACHEDIR="+filepath.Join(harness.Cluster.Dir, "cache"),
		"DOCKER_CONFIG="+harness.Cluster.Dir)
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %q: %w\n%s%s", filepath.Base(program), args, err, out, &stderr)
	}
	return string(out), nil
}

func kubectl(stdin []byte, args ...string) (string, error) {
	return run(stdin, process.Tool("kubectl"), args...)
}

type manifests []*unstructured.Unstructured

func decode(t *testing.T, text string) manifests {
	t.Helper()
	objects, err := cluster.Decode(strings.NewReader(text))
	harness.Must(t, err)
	return objects
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	harness.Must(t, err)
	return string(text)
}

var builds sync.Map

// build returns what kubectl apply -k would send. Callers share the objects, and must not change them.
func build(t *testing.T, dir string) manifests {
	t.Helper()
	if built, found := builds.Load(dir); found {
		return built.(manifests) //nolint:forcetypeassert // stored below
	}
	text, err := kubectl(nil, "kustomize", dir)
	harness.Must(t, err)
	built := decode(t, text)
	builds.Store(dir, built)
	return built
}

// overlay builds one controller's overlay, or with no name the one of all four.
func overlay(t *testing.T, controller, mode string) manifests {
	t.Helper()
	return build(t, filepath.Join(controller, "config", "overlays", mode))
}

func (m manifests) without(kinds ...string) manifests {
	return slices.DeleteFunc(slices.Clone(m), func(o *unstructured.Unstructured) bool { return slices.Contains(kinds, o.GetKind()) })
}

func (m manifests) only(kinds ...string) manifests {
	return slices.DeleteFunc(slices.Clone(m), func(o *unstructured.Unstructured) bool { return !slices.Contains(kinds, o.GetKind()) })
}

// find returns the one object of a kind whose name ends so.
func (m manifests) find(t *testing.T, kind, suffix string) *unstructured.Unstructured {
	t.Helper()
	found := slices.DeleteFunc(m.only(kind), func(o *unstructured.Unstructured) bool { return !strings.HasSuffix(o.GetName(), suffix) })
	if len(found) != 1 {
		t.Fatalf("there are %d of %s *%s, not one", len(found), kind, suffix)
	}
	return found[0]
}

func (m manifests) apply(flags ...string) error {
	// For a List, kubectl would fetch and parse the whole OpenAPI document.
	var stream bytes.Buffer
	for _, object := range m {
		if err := json.NewEncoder(&stream).Encode(object); err != nil {
			return err
		}
	}
	_, err := kubectl(stream.Bytes(), append([]string{"apply", "--filename=-"}, flags...)...)
	return err
}

// create is quicker than kubectl, and as strict.
func (m manifests) create(t *testing.T, options ...client.CreateOption) {
	t.Helper()
	for _, object := range m {
		harness.Must(t, harness.Cluster.Client.Create(t.Context(), object.DeepCopy(), append(options, client.FieldValidation("Strict"))...))
	}
}

// remove deletes the objects, last first, and waits until they are gone.
func (m manifests) remove(t *testing.T) {
	t.Helper()
	for _, object := range slices.Backward(m) {
		harness.Must(t, client.IgnoreNotFound(harness.Cluster.Client.Delete(context.Background(), object)))
	}
	for _, object := range m {
		harness.Eventually(t, func() error {
			err := harness.Cluster.Client.Delete(context.Background(), object)
			return harness.Expect(apierrors.IsNotFound(err), "%s %s is not gone: %v", object.GetKind(), object.GetName(), err)
		})
	}
}

func typed[T any](t *testing.T, object *unstructured.Unstructured) *T {
	t.Helper()
	converted := new(T)
	harness.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, converted))
	return converted
}

// prepare creates what the overlays expect of a cluster.
func prepare(t *testing.T) {
	t.Helper()
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(read(t, "testdata/cert-manager.yaml")+`
---
{apiVersion: v1, kind: Namespace, metadata: {name: kubeflow-workspaces}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: istio-system}}`)))
	for _, crd := range decode(t, read(t, "testdata/cert-manager.yaml")) {
		harness.Await(t, "", crd.GetName(), established)
	}
}

func established(crd *apiextensionsv1.CustomResourceDefinition) error {
	return harness.Expect(apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established), "it is not established")
}
