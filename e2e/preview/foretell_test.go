package preview_test

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

var (
	ownerLine  = regexp.MustCompile(`^(Notebook|Tensorboard|PVCViewer|Workspace|WorkspaceKind) (?:\S+/)?(\S+)$`)
	changeLine = regexp.MustCompile(`^  (create|change|delete) (\w+) (\S+)`)
	fieldLine  = regexp.MustCompile(`^    ([-+]) (\S+): (.*)$`)
	pathStep   = regexp.MustCompile(`\[name="([^"]*)"]|\[(\d+)]|\["([^"]*)"]|([\w-]+)`)

	apiVersions = map[string]string{
		"StatefulSet": "apps/v1", "Deployment": "apps/v1", "Service": "v1", "ServiceAccount": "v1", "RoleBinding": "rbac.authorization.k8s.io/v1",
		"VirtualService": "networking.istio.io/v1", "AuthorizationPolicy": "security.istio.io/v1", "HTTPRoute": "gateway.networking.k8s.io/v1",
		"Notebook": "kubeflow.org/v1", "WorkspaceKind": "kubeflow.org/v1beta1",
	}
)

// foretell makes a dry run and then a real one. The real one must make just the listed writes, and
// turn each field that the diff shows from the one value into the other.
func (r reader) foretell(t *testing.T, namespace string, mode harness.Mode, settings ...string) report {
	t.Helper()
	got := r.dryRun(t, 1, mode, settings...)
	listed, statuses := got.writes()
	got.checkFields(t, namespace, "-")

	controller := harness.Start(t, r.binary, slices.Concat([]string{echoBoard, noWebhooks}, mode), settings...)
	var made sets.Set[string]
	compare := func() error {
		made = sets.New[string]()
		for _, request := range controller.Requests(t) {
			// A create that finds the name taken is the only way to learn that.
			if at := request.ObjectRef; request.IsWrite() && at.Resource != "events" && request.ResponseStatus.Code < 300 {
				made.Insert(strings.TrimSpace(request.Verb + " " + at.Resource + " " + at.Name + " " + at.Subresource))
			}
		}
		missing := listed.Union(statuses).Difference(made)
		return harness.Expect(len(missing) == 0, "the real run did not %q", sets.List(missing))
	}
	harness.Eventually(t, compare)
	controller.Settle(t)
	harness.Must(t, compare())
	for write := range made.Difference(listed) {
		// A status also follows what happens after the first pass, such as the gateway's answer.
		if !strings.HasSuffix(write, " status") {
			t.Errorf("the dry run did not list %q", write)
		}
	}
	got.checkFields(t, namespace, "+")

	r.dryRun(t, 0, mode, settings...).says(t, "\n0 to create, 0 to change, 0 to delete.\n")
	harness.Must(t, controller.Stop())
	return got
}

// writes returns what the report lists, as the audit log would name it.
func (r report) writes() (changes, statuses sets.Set[string]) {
	changes, statuses = sets.New[string](), sets.New[string]()
	resource := func(kind string) string { return strings.Replace(strings.ToLower(kind)+"s", "policys", "policies", 1) }
	var owner string
	for line := range strings.SplitSeq(r.stdout, "\n") {
		if parts := ownerLine.FindStringSubmatch(line); parts != nil {
			owner = resource(parts[1]) + " " + parts[2]
		} else if parts := changeLine.FindStringSubmatch(line); parts != nil {
			changes.Insert(strings.Replace(parts[1], "change", "patch", 1) + " " + resource(parts[2]) + " " + path.Base(parts[3]))
		} else if strings.HasPrefix(line, "  status ") {
			statuses.Insert("patch " + owner + " status")
		}
	}
	return changes, statuses
}

// checkFields wants the cluster to hold one side of the diff of each change.
func (r report) checkFields(t *testing.T, namespace, sign string) {
	t.Helper()
	var change []string
	for line := range strings.SplitSeq(r.stdout, "\n") {
		if parts := changeLine.FindStringSubmatch(line); parts != nil {
			change = parts
		}
		// The API server adds defaults to a new object.
		if field := fieldLine.FindStringSubmatch(line); field != nil && field[1] == sign && change[1] == "change" {
			object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersions[change[2]], "kind": change[2]}}
			harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: change[3]}, object))
			if stored, err := json.Marshal(valueAt(object.Object, field[2])); err != nil || string(stored) != field[3] {
				t.Errorf("%s has %s, where the report says: %s", change[0], stored, line)
			}
		}
	}
}

func valueAt(value any, path string) any {
	for _, step := range pathStep.FindAllStringSubmatch(path, -1) {
		items, _ := value.([]any)
		members, _ := value.(map[string]any)
		value = members[step[3]+step[4]]
		for i, item := range items {
			if named, _ := item.(map[string]any); strconv.Itoa(i) == step[2] || step[1] != "" && named["name"] == step[1] {
				value = item
			}
		}
	}
	return value
}
