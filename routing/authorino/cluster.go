package authorino

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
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
	// holders are everyone's AuthConfigs with the labels of ours.
	holders map[string]*watch.Kind
}

// memory is what a running process knows of an owner.
type memory struct {
	// protected is the owner's UID once it has had an AuthConfig, so that deleting that does not open the route.
	protected     types.UID
	waitsForHosts bool
	retryDelay    time.Duration
	nextRetry     time.Time
}

func (c *cluster) remember(owner client.Object, change func(*memory)) {
	watch.Edit(c.Track(owner), c, change)
}

func watchCluster(mgr manager.Manager, owner client.Object, settings Settings, name string) (c *cluster, err error) {
	c = &cluster{
		require: cmp.Or(settings.Require, Detect), platforms: map[string]*watch.Kind{}, holders: map[string]*watch.Kind{},
		authConfigs: map[string]*childset.Set[*unstructured.Unstructured]{},
	}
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
		if err == nil && c.require != Never {
			c.holders[version], err = c.Watch(untyped.Empty(authConfigKind(version)), watch.Options{
				Unwanted: true, Selector: settings.Labels.String(), Transform: trimHolder, OnChange: c.onHolderChange,
				SizeLimit: func(client.Object) int { return maxCachedSize },
			})
		}
	}
	return c, err
}

// requirement returns Always or Never, or Detect if the cluster neither requires Authorino nor has removed it.
func (c *cluster) requirement(ctx context.Context) (Requirement, error) {
	if c.require != Detect {
		return c.require, nil
	}
	for _, version := range platformVersions {
		objects, err := c.platforms[version].List(ctx, metav1.NamespaceAll)
		if fault.NotServed(err) {
			continue
		}
		if err != nil {
			return "", fmt.Errorf("learn whether Authorino is required: %w", err)
		}
		var platforms []unstructured.Unstructured
		for _, object := range objects {
			if platform, ok := object.(*unstructured.Unstructured); ok {
				platforms = append(platforms, *platform)
			}
		}
		switch {
		case Required(platforms, version == "v2"):
			return Always, nil
		case isRemoved(platforms):
			return Never, nil
		}
		break
	}
	return Detect, nil
}

// protectedAnnotation is on a route that was published behind an AuthConfig. It tells the next process so,
// if the AuthConfig or its CRD is deleted while none runs.
const protectedAnnotation = "routing.kubeflow.org/behind-authorino"

// wasProtected reports whether the owner has an AuthConfig, or has lost one that we did not remove.
func (p *Publisher) wasProtected(ctx context.Context, owner client.Object, configs *authConfigs) (protected bool, _ error) {
	var existing []*unstructured.Unstructured
	if configs != nil {
		existing, _ = configs.List(ctx) // authConfigsOf has returned the error
	}
	routes, err := p.routes.Existing(ctx, owner)
	p.cluster.remember(owner, func(m *memory) {
		if len(existing) > 0 || slices.ContainsFunc(routes, func(route metav1.Object) bool { return route.GetAnnotations()[protectedAnnotation] != "" }) {
			m.protected = owner.GetUID()
		}
		protected = m.protected == owner.GetUID()
	})
	return protected, err
}

func (c *cluster) requiredBy(requirement Requirement) string {
	switch {
	case c.require == Always:
		return "AUTHORINO_REQUIRED"
	case requirement == Always:
		return "a DataScienceCluster"
	}
	return "a route that has had an AuthConfig"
}

// authConfigsOf returns the owner's AuthConfigs, in the version to use.
func (c *cluster) authConfigsOf(ctx context.Context, owner client.Object) (_ *authConfigs, version string, _ error) {
	for _, version := range authConfigVersions {
		set := c.authConfigs[version]
		configs := set.Of(owner, func(owner, found client.Object, _ bool) (string, bool) {
			return recognizeAuthConfig(owner, found.(*unstructured.Unstructured), set.Name) //nolint:forcetypeassert // as the set's are
		})
		if _, err := configs.List(ctx); !fault.NotServed(err) {
			return configs, version, err
		}
	}
	return nil, "", &watch.UnavailableError{Kind: authConfigKind(v1beta3)}
}

func (c *cluster) removeAuthConfigs(ctx context.Context, owner client.Object) error {
	c.remember(owner, func(m *memory) { *m = memory{} })
	configs, _, err := c.authConfigsOf(ctx, owner)
	if err == nil {
		err = configs.Prune(ctx)
	}
	return fault.OfCleanUp(err, false)
}
