package faults_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// companionsOf returns what an add-on keeps for an owner, as Open Data Hub does for its proxy.
func companionsOf(t *testing.T, owner object) (companions []object) {
	name := owner.GetName() + "-auth"
	for kind, spec := range map[string]string{
		"Service":        `{selector: {statefulset: ` + owner.GetName() + `}, ports: [{name: https, port: 8443}]}`,
		"HTTPRoute":      `{rules: [{matches: [{path: {value: /` + name + `}}], backendRefs: [{name: ` + name + `, port: 8443}]}]}`,
		"VirtualService": `{hosts: [auth.example.test], http: [{match: [{uri: {prefix: /` + name + `/}}], route: [{destination: {host: ` + name + `}}]}]}`,
	} {
		companion := parse(t, `{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s, labels: {%s: "yes", notebooks.kubeflow.org/workspace-name: %s}}, spec: %s}`,
			apiVersions[kind], kind, owner.GetNamespace(), name, foreignLabel, owner.GetName(), spec)
		companion.SetOwnerReferences(controlledBy(owner))
		companions = append(companions, companion)
	}
	return companions
}

func TestAnAddOnKeepsChildrenOfItsOwn(t *testing.T) {
	f, moments := begin(t), random(t, "restarts")
	const namespace = namespacePrefix + "accompanied"
	createFrom(t, "testdata/profile.yaml", namespace)
	t.Cleanup(func() { deleteOwners(t, namespace) })
	p, slots := profile{name: namespace}, newPopulation(namespace, "kept", "a")
	accompany := func() {
		for _, owner := range slices.DeleteFunc(p.owners(t), func(o object) bool { return o.GetDeletionTimestamp() != nil }) {
			for _, companion := range companionsOf(t, owner) {
				harness.Must(t, client.IgnoreAlreadyExists(harness.Cluster.Client.Create(t.Context(), companion)))
			}
		}
	}
	// The first companions are older than our children, and the later ones younger.
	f.kill()
	slots.fill(t)
	accompany()
	f = startFleet(t, f.mode)
	users := startStream(t, slots, everyday)
	for range length(1, 10) {
		for _, i := range moments.Perm(len(f.running)) {
			users.await(t, length(3, 10))
			accompany()
			f.restart(t, i)
		}
	}
	users.stop()
	f.checkInvariants(t)
}

// Each profile gets a random mix of children, from every maker and with or without an owner, and of
// foreign objects that resemble them in some way.
func TestNoForeignObjectIsEverWritten(t *testing.T) {
	f, choices := begin(t), random(t, "mix")
	source := runningProfile(t)
	f.kill()
	var profiles []profile
	var foreign []object
	for range length(4, 20) {
		p := newProfile(t)
		for _, s := range source.slots {
			owner := fromBackup(t, s.get(t), p.name)
			harness.Create(t, owner)
			children := slices.DeleteFunc(source.childrenOf(t, s, childKinds...), func(o object) bool { return !isOurs(o) })
			for _, o := range mix(t, choices, owner, children) {
				if harness.Create(t, o); isForeign(o) {
					foreign = append(foreign, o)
				}
			}
		}
		profiles = append(profiles, p)
	}

	since := len(writes(t))
	startFleet(t, f.mode)
	for _, p := range profiles {
		p.awaitConverged(t, f.mode)
		p.revokeOwner(t)
		harness.Must(t, p.viewer.edit(t.Context(), `{"spec": {"networking": null}}`))
	}
	for _, p := range profiles {
		p.awaitCount(t, 0, "VirtualService", "HTTPRoute")
		p.awaitCount(t, len(p.slots)-1, "Service")
	}

	t.Logf("%d foreign objects", len(foreign))
	for _, request := range writes(t)[since:] {
		for _, o := range foreign {
			resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
			if at := request.ObjectRef; request.Verb != "create" && at.Namespace == o.GetNamespace() && at.Name == o.GetName() && at.Resource == resource.Resource {
				t.Errorf("%s, which is %s: %s", describe(o), o.GetLabels()[foreignLabel], request)
			}
		}
	}
}

// mix returns objects for the owner's namespace, made from the children that it has in another.
func mix(t *testing.T, choices *rand.Rand, owner object, children []object) (objects []object) {
	names := slices.Sorted(maps.Keys(makers))
	maker := names[choices.IntN(len(names))]
	replacements := []string{children[0].GetNamespace(), owner.GetNamespace()}
	service := children[slices.IndexFunc(children, func(o object) bool { return o.GetKind() == "Service" })]
	if maker == "Kubeflow" && owner.GetKind() == "Workspace" {
		for _, around := range []string{`"%s"`, `"%s.`} {
			replacements = append(replacements, fmt.Sprintf(around, service.GetName()), fmt.Sprintf(around, "ws-"+owner.GetName()+"-x7k2p"))
		}
	}
	// Without our Service, the routes and policies would be for someone else's.
	serviceTaken := choices.IntN(4) == 0
	for _, stored := range children {
		child := fromBackup(t, stored, owner.GetNamespace(), replacements...)
		objects = append(objects, lookalike(choices, owner, child))
		switch kind := child.GetKind(); {
		case kind == "Service" && serviceTaken, kind != "Service" && kind != policyKind && kind != "ServiceAccount" && choices.IntN(5) == 0:
			objects = append(objects, namesake(t, choices, owner, child))
		case serviceTaken && (isRoute(child) || kind == policyKind), choices.IntN(5) == 0:
		default:
			if child = makers[maker](child); child != nil {
				if choices.IntN(2) == 0 {
					child.SetOwnerReferences(controlledBy(owner))
				}
				objects = append(objects, child)
			}
		}
	}
	return append(objects, companionsOf(t, owner)...)
}

// lookalike returns a copy of the child under another name.
func lookalike(choices *rand.Rand, owner, child object) object {
	copied, what := child.DeepCopy(), "a-copy-with-every-mark"
	if copied.SetName("my-" + child.GetName()); choices.IntN(2) == 0 {
		copied.SetOwnerReferences(controlledBy(owner))
	} else if choices.IntN(2) == 0 {
		copied, what = makers["the last release"](copied), "a-copy-with-our-label"
	}
	return asForeign(copied, what)
}

// namesake returns an object with the child's name that is not the child.
func namesake(t *testing.T, choices *rand.Rand, owner, child object) object {
	if choices.IntN(3) == 0 {
		other := parse(t, `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, generateName: other-}}`, owner.GetNamespace())
		harness.Create(t, other)
		taken := child.DeepCopy()
		taken.SetOwnerReferences(controlledBy(other))
		return asForeign(taken, "controlled-by-another")
	}
	// With another name in place of the owner's, it has another selector, path or label.
	other := makers["Kubeflow"](fromBackup(t, child, owner.GetNamespace(), owner.GetName(), "other"))
	if other.SetName(child.GetName()); child.GetKind() != "RoleBinding" && choices.IntN(2) == 0 {
		other.SetOwnerReferences(controlledBy(owner))
	}
	return asForeign(other, "of-another-shape")
}

func asForeign(o object, what string) object {
	o.SetLabels(labels.Merge(o.GetLabels(), labels.Set{foreignLabel: what}))
	if isWorkload(o) {
		_ = unstructured.SetNestedField(o.Object, int64(0), "spec", "replicas") // it has a spec
	}
	return o
}
