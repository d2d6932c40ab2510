package workspace

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/children"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/urlpath"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/podtemplate"
)

var childrenOfWorkspaces = children.Kind{NameLabel: v1beta1.WorkspaceNameLabel, Of: func(workspace client.ObjectKey) children.Description {
	name := childName(workspace.Name)
	return children.Description{
		Name: name, RouteName: name, IsGenerated: func(name string) bool { return isGenerated(workspace.Name, name) },
		Labels: childLabels(workspace.Name), Selector: podtemplate.Selector(workspace.Name), Path: pathOf(workspace),
		IsPort: func(port corev1.ServicePort) bool {
			return expose.IsHTTPPort(strconv.Itoa(int(port.Port)), port.Port)(port)
		},
	}
}}

// pathOf is what the paths of all of a Workspace's ports start with.
func pathOf(workspace client.ObjectKey) string {
	return strings.TrimSuffix(urlpath.Workspace(workspace.Namespace, workspace.Name, ""), "/")
}

var (
	// The API server adds five of these characters to a generateName.
	generatedName = regexp.MustCompile(`^(.*)-[bcdfghjklmnpqrstvwxz2456789]{5}$`)
	// Kubeflow's controller cuts a StatefulSet's generateName to the first, and the others to the second.
	generatedStemLengths = []int{45, 56}

	bindingSuffix = regexp.MustCompile(`^-[0-9a-f]{8}$`)
)

func isGenerated(workspace, name string) bool {
	stem, parts := "ws-"+workspace, generatedName.FindStringSubmatch(name)
	return parts != nil && slices.ContainsFunc(generatedStemLengths, func(length int) bool {
		return parts[1] == strings.TrimSuffix(stem[:min(len(stem), length)], "-")
	})
}

// recognizeAccount needs the label on an account without an owner, which could be anyone's.
func recognizeAccount(workspace, found client.Object, controlled bool) (name string, hasShape bool) {
	return accountName(workspace.GetName()), hasNameLabel(workspace, found) || controlled
}

// recognizeBinding goes by the name that its role gives a binding. One that the Workspace controls may
// also have the name of another role, and is then replaced.
func recognizeBinding(workspace, found client.Object, controlled bool) (name string, hasShape bool) {
	binding, ok := found.(*rbacv1.RoleBinding)
	if !ok || binding.RoleRef.Kind != "ClusterRole" {
		return "", false
	}
	if !controlled {
		return bindingName(workspace.GetName(), binding.RoleRef.Name), hasNameLabel(workspace, found)
	}
	if suffix, ok := strings.CutPrefix(binding.Name, accountName(workspace.GetName())); ok && bindingSuffix.MatchString(suffix) {
		return binding.Name, true
	}
	return bindingName(workspace.GetName(), binding.RoleRef.Name), true
}

func hasNameLabel(workspace, found client.Object) bool {
	return found.GetLabels()[v1beta1.WorkspaceNameLabel] == workspace.GetName()
}
