package takeover

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
)

// checker compares a rendered site with the cluster.
type checker struct {
	*Report
	cluster      *read.Cluster
	site         manifests
	pairs        []pair
	acceptLosses bool
}

// credentials matches the user and password in a URL, such as a proxy's, which may lack its scheme.
var credentials = regexp.MustCompile(`[^\s"/@:=]+:[^\s"/]+@`)

func add(findings *[]Finding, f Finding) {
	f.Message = credentials.ReplaceAllString(f.Message, "xxxxx@")
	if !slices.Contains(*findings, f) {
		*findings = append(*findings, f)
	}
}

func describe(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + strings.TrimPrefix(client.ObjectKeyFromObject(object).String(), "/")
}

// checkObjects finds what the API server would refuse, and what the apply would lose.
func (c *checker) checkObjects(ctx context.Context) error {
	for _, ours := range c.site {
		kind := ours.GroupVersionKind()
		if _, err := c.cluster.Mapper.RESTMapping(kind.GroupKind(), kind.Version); meta.IsNoMatchError(err) {
			add(&c.Problems, Finding{kind.GroupKind().String(), "KindNotServed", "the site has this kind, and the cluster does not serve it as " + kind.Version, fixForKind(kind.Group)})
			continue
		}
		if namespace := ours.GetNamespace(); namespace != "" && c.site.find("Namespace", namespace) == nil {
			if c.isAbsent(ctx, "Namespace "+namespace, client.ObjectKey{Name: namespace}, &corev1.Namespace{}) {
				add(&c.Problems, Finding{"Namespace " + namespace, "NamespaceNotFound", "it does not exist", fixForNamespace(ours)})
			}
		}
		c.checkDifferences(ctx, ours)
		switch kind.Kind {
		case "ClusterRole":
			c.checkRemovedRole(ctx, ours)
		case "RoleBinding", "ClusterRoleBinding":
			c.checkBinding(ours, c.liveOf(ctx, ours))
		case "CustomResourceDefinition":
			c.checkVersions(ours, c.liveOf(ctx, ours))
			if err := c.checkPruning(ctx, ours); err != nil {
				return err
			}
		}
	}
	return nil
}

func fixForKind(group string) string {
	switch group {
	case "cert-manager.io":
		return "Install cert-manager, which issues the webhooks' certificates."
	case "networking.istio.io":
		return "Install Istio. On a cluster without it, use --mode=standalone."
	}
	return "Install its CRD, or take the kind out of the site."
}

func fixForNamespace(ours *unstructured.Unstructured) string {
	// In a new, empty namespace it would be stored and have no effect.
	if ours.GetKind() == "EnvoyFilter" {
		return "Patch the site's EnvoyFilters into the namespace of Istio's ingress. On a cluster without Istio, use --mode=standalone."
	}
	return "kubectl create namespace " + ours.GetNamespace()
}

// isAbsent is false for an object that may not be read, which it reports.
func (c *checker) isAbsent(ctx context.Context, name string, key client.ObjectKey, into client.Object) bool {
	err := c.cluster.Get(ctx, key, into)
	if err != nil && !read.Absent(err) {
		add(&c.Unread, Finding{Object: name, Reason: "Forbidden", Message: err.Error()})
	}
	return read.Absent(err)
}

// liveOf has no fields if the object is absent or hidden.
func (c *checker) liveOf(ctx context.Context, ours *unstructured.Unstructured) fields {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(ours.GroupVersionKind())
	c.isAbsent(ctx, describe(ours), client.ObjectKeyFromObject(ours), live)
	return live.Object
}

// checkRemovedRole finds a role for users that the site has taken out of an installed controller's manifests.
func (c *checker) checkRemovedRole(ctx context.Context, ours *unstructured.Unstructured) {
	isInstalled := slices.ContainsFunc(c.pairs, func(p pair) bool {
		return p.live != nil && strings.Contains(ours.GetName(), strings.TrimSuffix(p.name, "-controller"))
	})
	if isInstalled && tenantRole.MatchString(ours.GetName()) && c.isAbsent(ctx, describe(ours), client.ObjectKeyFromObject(ours), &rbacv1.ClusterRole{}) {
		c.lose(describe(ours), "it does not exist, and the apply would give users its rights", "Delete it from the site with a patch that has $patch: delete.")
	}
}

func (c *checker) checkBinding(ours *unstructured.Unstructured, live fields) {
	roleOf := func(binding fields) string {
		ref, _, _ := unstructured.NestedStringMap(binding, "roleRef")
		return strings.TrimSpace(ref["kind"] + " " + ref["name"])
	}
	if was, want := roleOf(live), roleOf(ours.Object); was != "" && was != want {
		command := "kubectl delete " + strings.ToLower(ours.GetKind()) + " " + ours.GetName()
		if ours.GetNamespace() != "" {
			command += " --namespace " + ours.GetNamespace()
		}
		add(&c.Problems, Finding{describe(ours), "RoleRefDiffers", fmt.Sprintf("it binds %s, ours binds %s, and a roleRef cannot change", was, want),
			"Just before the apply, since the running controller loses these permissions: " + command})
	}
}

func (c *checker) checkVersions(ours *unstructured.Unstructured, live fields) {
	stored, _, _ := unstructured.NestedStringSlice(live, "status", "storedVersions")
	versions, _, _ := unstructured.NestedSlice(ours.Object, "spec", "versions")
	for _, name := range stored {
		if !slices.ContainsFunc(versions, func(version any) bool { entry, _ := version.(fields); return entry["name"] == name }) {
			add(&c.Problems, Finding{describe(ours), "StoredVersionDropped", "objects have been stored as " + name + ", which our CRD lacks",
				"Keep the installed CRD, by deleting ours from the site with a patch that has $patch: delete."})
		}
	}
}
