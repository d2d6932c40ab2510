package authorino

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/sources"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

// Each list starts with the version to prefer.
var (
	platformVersions   = []string{"v2", "v1"}
	authConfigVersions = []string{v1beta3, v1beta2}
)

func platformKind(version string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "datasciencecluster.opendatahub.io", Version: version, Kind: "DataScienceCluster"}
}

type authConfigSet = owned.Set[*unstructured.Unstructured]

// cluster watches DataScienceClusters and AuthConfigs in each of their versions. The watches do not log
// a missing version, because most versions are expected to be missing.
type cluster struct {
	sources.Group
	require     Requirement
	platforms   map[string]*kinds.Watch
	authConfigs map[string]*authConfigSet
}

func watchCluster(mgr manager.Manager, owner client.Object, require Requirement, role string) (*cluster, error) {
	c := &cluster{require: cmp.Or(require, Detect), platforms: map[string]*kinds.Watch{}, authConfigs: map[string]*authConfigSet{}}
	everyOwner := func(client.Object) (string, bool) { return metav1.NamespaceAll, true }
	for _, version := range platformVersions {
		if c.require != Detect {
			break
		}
		watch, err := kinds.NewWatch(mgr, owner, untyped.Empty(platformKind(version)), kinds.Options{Quiet: true, Affects: everyOwner})
		if err != nil {
			return nil, err
		}
		c.platforms[version], c.Group = watch, append(c.Group, watch)
	}
	recognize := func(owner, found client.Object) (string, bool) { return recognizeAuthConfig(owner, found, role) }
	for _, version := range authConfigVersions {
		set, err := owned.NewSet(mgr, owner, untyped.Empty(authConfigKind(version)), owned.Options{Role: role, Recognize: recognize, Quiet: true})
		if err != nil {
			return nil, err
		}
		c.authConfigs[version], c.Group = set, append(c.Group, set)
	}
	return c, nil
}

func (c *cluster) requiresAuthorino(ctx context.Context) (bool, error) {
	if c.require != Detect {
		return c.require == Always, nil
	}
	for _, version := range platformVersions {
		cached, err := c.platforms[version].Reader()
		if fault.NotServed(err) {
			continue
		}
		list := untyped.EmptyList(platformKind(version))
		if err == nil {
			err = cached.List(ctx, list, client.UnsafeDisableDeepCopy)
		}
		if err != nil {
			return false, fmt.Errorf("learn whether Authorino is required: %w", err)
		}
		return Required(list.Items, version == "v2"), nil
	}
	return false, nil
}

func (c *cluster) requiredBy() string {
	if c.require == Always {
		return "AUTHORINO_REQUIRED"
	}
	return "a DataScienceCluster"
}

// servedVersion returns the version of AuthConfig to use.
func (c *cluster) servedVersion(ctx context.Context, owner client.Object) (string, error) {
	for _, version := range authConfigVersions {
		if _, err := c.authConfigs[version].List(ctx, owner); !fault.NotServed(err) {
			return version, err
		}
	}
	return "", &kinds.UnavailableError{Kind: authConfigKind(v1beta3)}
}

func (c *cluster) removeAuthConfigs(ctx context.Context, owner client.Object) error {
	version, err := c.servedVersion(ctx, owner)
	if err == nil {
		err = c.authConfigs[version].Prune(ctx, owner)
	}
	return fault.OfCleanUp(err, false)
}
