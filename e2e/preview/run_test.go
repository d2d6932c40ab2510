package preview_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// reader is a user with a read-only kubeconfig, whose requests are in the audit log.
type reader struct{ binary, user, kubeconfig string }

// newReader has the reading rights of the controller's own role, as changed by edit.
func newReader(t *testing.T, binary string, edit ...func(*rbacv1.ClusterRole)) reader {
	t.Helper()
	r := reader{binary, "reader-" + rand.String(8), filepath.Join(t.TempDir(), "kubeconfig")}
	text, err := os.ReadFile(process.Root(binary, "config", "base", "role.yaml"))
	harness.Must(t, err)
	role := &rbacv1.ClusterRole{}
	harness.Must(t, yaml.Unmarshal(text, role))
	for i := range role.Rules {
		role.Rules[i].Verbs = slices.DeleteFunc(role.Rules[i].Verbs, func(verb string) bool { return verb != "get" && verb != "list" && verb != "watch" })
	}
	role.Name, role.Rules = r.user, slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return len(rule.Verbs) == 0 })
	for _, change := range edit {
		change(role)
	}
	grant(t, role, rbacv1.Subject{Kind: rbacv1.UserKind, Name: r.user})
	awaitRight(t, authorizationv1.SubjectAccessReviewSpec{User: r.user, ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Resource: "services"}})

	user, err := harness.Cluster.Environment.AddUser(envtest.User{Name: r.user, Groups: []string{"kubeflow-routing:controllers"}}, nil)
	harness.Must(t, err)
	text, err = user.KubeConfig()
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(r.kubeconfig, text, 0o600))
	return r
}

func grant(t *testing.T, role *rbacv1.ClusterRole, to rbacv1.Subject) {
	t.Helper()
	harness.Create(t, role, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}, Subjects: []rbacv1.Subject{to},
	})
}

func awaitRight(t *testing.T, right authorizationv1.SubjectAccessReviewSpec) {
	t.Helper()
	harness.Eventually(t, func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: right}
		harness.Create(t, review)
		return harness.Expect(review.Status.Allowed, "%s lacks the right", right.User)
	})
}

// execute runs a built controller to its end. Each setting is NAME=value or a --flag.
func execute(t *testing.T, binary string, settings ...string) report {
	t.Helper()
	command := exec.CommandContext(t.Context(), process.Root("bin", binary))
	command.Env = []string{echoBoard}
	for _, setting := range settings {
		if strings.HasPrefix(setting, "-") {
			command.Args = append(command.Args, setting)
		} else {
			command.Env = append(command.Env, setting)
		}
	}
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return report{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// dryRun wants that exit code, nothing but reads at the server, and no log.
func (r reader) dryRun(t *testing.T, code int, mode harness.Mode, settings ...string) report {
	t.Helper()
	got := execute(t, r.binary, slices.Concat(mode, settings, []string{"--dry-run", "--kubeconfig=" + r.kubeconfig})...)
	if t.Log(got); got.code != code || strings.Count(got.stderr, "\n") != code/2 {
		t.Fatalf("want exit code %d, and one line on stderr only for an error", code)
	}
	requests, err := harness.Cluster.Requests()
	harness.Must(t, err)
	reads := 0
	for _, request := range requests {
		if request.User.Username != r.user {
			continue
		}
		if reads++; request.IsWrite() || request.ObjectRef.Subresource != "" || request.ObjectRef.Resource == "leases" {
			t.Errorf("the dry run sent: %s", request)
		}
	}
	if reads == 0 {
		t.Error("the audit log does not show the dry run")
	}
	return got
}

type report struct {
	code           int
	stdout, stderr string
}

func (r report) String() string { return fmt.Sprintf("exit code %d\n%s%s", r.code, r.stdout, r.stderr) }

// says wants each text in the report or the log.
func (r report) says(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.stdout+r.stderr, text) {
			t.Errorf("the output lacks %q", text)
		}
	}
}

// lists wants exactly these lines under a heading, each given by its beginning.
func (r report) lists(t *testing.T, heading string, beginnings ...string) {
	t.Helper()
	_, rest, _ := strings.Cut(r.stdout, "\n"+heading+"\n  ")
	section, _, _ := strings.Cut(rest, "\n\n")
	if lines := strings.Split(section, "\n  "); !slices.EqualFunc(lines, beginnings, strings.HasPrefix) {
		t.Errorf("%s\n%s\nwant:\n%s", heading, strings.Join(lines, "\n"), strings.Join(beginnings, "\n"))
	}
}
