package authorino

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// Each list starts with the version to prefer.
var (
	platformVersions   = []string{"v2", "v1"}
	authConfigVersions = []string{v1beta3, v1beta2}
)

func platformKind(version string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "datasciencecluster.opendatahub.io", Version: version, Kind: "DataScienceCluster"}
}

type authConfigs = childset.Children[*unstructured.Unstructured]

// cluster watches DataScienceClusters and AuthConfigs in each of their versions. The watches do not log
// a missing version, because most versions are expected to be missing.
type cluster struct {
	*watch.Owners
	require     Requirement
	platforms   map[string]*watch.Kind
	authConfigs map[string]*childset.Set[*unstructured.Unstructured]
}

func watchCluster(mgr manager.Manager, owner client.Object, require Requirement, name string) (c *cluster, err error) {
	c = &cluster{require: cmp.Or(require, Detect), platforms: map[string]*watch.Kind{}, authConfigs: map[string]*childset.Set[*unstructured.Unstructured]{}}
	c.Owners, err = watch.NewOwners(mgr, owner)
	everyOwner := func(client.Object) (string, bool) { return metav1.NamespaceAll, true }
	for _, version := range platformVersions {
		if err == nil && c.require == Detect {
			c.platforms[version], err = c.Watch(untyped.Empty(platformKind(version)), watch.Options{Quiet: true, Affects: everyOwner})
		}
	}
	for _, version := range authConfigVersions {
		if err == nil {
			c.authConfigs[version], err = childset.New(c.Owners, untyped.Empty(authConfigKind(version)), childset.Options{Name: name, Restores: true, Quiet: true})
		}
	}
	return c, err
}

func (c *cluster) requiresAuthorino(ctx context.Context) (bool, error) {
	if c.require != Detect {
		return c.require == Always, nil
	}
	for _, version := range platformVersions {
		objects, err := c.platforms[version].List(ctx, metav1.NamespaceAll)
		if fault.NotServed(err) {
			continue
		}
		if err != nil {
			return false, fmt.Errorf("learn whether Authorino is required: %w", err)
		}
		return slices.ContainsFunc(objects, func(object client.Object) bool {
			platform, ok := object.(*unstructured.Unstructured)
			return ok && Required([]unstructured.Unstructured{*platform}, version == "v2")
		}), nil
	}
	return false, nil
}

func (c *cluster) requiredBy() string {
	if c.require == Always {
		return "AUTHORINO_REQUIRED"
	}
	return "a DataScienceCluster"
}

// authConfigsOf returns the owner's AuthConfigs, in the version to use.
func (c *cluster) authConfigsOf(ctx context.Context, owner client.Object) (_ *authConfigs, version string, _ error) {
	for _, version := range authConfigVersions {
		set := c.authConfigs[version]
		configs := set.Of(owner, func(owner client.Object, found *unstructured.Unstructured, _ bool) (string, bool) {
			return recognizeAuthConfig(owner, found, set.Name)
		})
		if _, err := configs.List(ctx); !fault.NotServed(err) {
			return configs, version, err
		}
	}
	return nil, "", &watch.UnavailableError{Kind: authConfigKind(v1beta3)}
}

func (c *cluster) removeAuthConfigs(ctx context.Context, owner client.Object) error {
	configs, _, err := c.authConfigsOf(ctx, owner)
	if err == nil {
		err = configs.Prune(ctx)
	}
	return fault.OfCleanUp(err, false)
}
