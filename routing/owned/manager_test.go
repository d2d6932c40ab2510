//go:build !unit

package owned_test

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

func (f *fixture) startIn(server *rest.Config, options ctrl.Options) {
	options.Metrics = metricsserver.Options{BindAddress: "0"}
	mgr, err := ctrl.NewManager(server, options)
	testbed.Must(f, err)
	(&testbed.Process{}).Run(f, mgr)
	f.set, err = owned.NewSet(mgr, &corev1.ConfigMap{}, &corev1.Secret{}, f.options)
	testbed.Must(f, err)
	mgr.GetCache().WaitForCacheSync(f.Context())
	f.queue = testbed.Watch(f, f.set)
}

func TestAManagersDryRunWritesNothing(t *testing.T) {
	f := newFixture(t)
	f.startIn(testbed.Environment.Config, ctrl.Options{Client: client.Options{DryRun: ptr.To(true)}})
	for range 10 {
		f.apply(child("a"))
	}
	f.check(0, 0)
}

func TestAManagersFieldOwnerOwnsTheFields(t *testing.T) {
	f := newFixture(t)
	f.startIn(testbed.Environment.Config, ctrl.Options{NewClient: func(server *rest.Config, options client.Options) (client.Client, error) {
		plain, err := client.New(server, options)
		return client.WithFieldOwner(plain, "importer"), err
	}})
	stored := f.apply(child("a"))
	testbed.Must(t, f.client.Get(t.Context(), client.ObjectKeyFromObject(stored), stored))
	testbed.Must(t, testbed.Equal("field manager", stored.ManagedFields[0].Manager, "importer"))
}

func TestAManagerThatIsLimitedToSomeNamespacesNeedsRightsOnlyThere(t *testing.T) {
	for name, limit := range map[string]func(map[string]cache.Config) cache.Options{
		"for every kind": func(namespaces map[string]cache.Config) cache.Options {
			return cache.Options{DefaultNamespaces: namespaces}
		},
		"for the owners": func(namespaces map[string]cache.Config) cache.Options {
			return cache.Options{ByObject: map[client.Object]cache.ByObject{&corev1.ConfigMap{}: {Namespaces: namespaces}}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			user, role := testbed.User(t, testbed.Rule("*", "", "configmaps", "secrets"))
			testbed.Must(t, f.client.Delete(t.Context(), &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: role.Name}}))
			owners, namespaces := []*corev1.ConfigMap{f.owner, testbed.Owner(t, f.client)}, map[string]cache.Config{}
			for _, owner := range owners {
				namespaces[owner.Namespace] = cache.Config{}
				testbed.Create(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: %s, name: importer},
					roleRef: {kind: ClusterRole, name: %[2]s}, subjects: [{kind: User, name: %[2]s}]}`, owner.Namespace, role.Name)
			}
			earlier := f.create(testbed.OwnedBy(f.owner, "lab-x7k2p"))
			f.options.Recognize = generatedNames
			f.startIn(user, ctrl.Options{Cache: limit(namespaces)})
			for i, owner := range owners {
				testbed.Eventually(t, func() error {
					applied, err := f.set.Apply(t.Context(), owner, child("a"))
					if err != nil {
						return err
					}
					return errors.Join(testbed.Equal("name", applied.Object.Name, []string{earlier.Name, "lab"}[i]),
						testbed.Equal("cached owner", f.set.CachedOwner(t.Context(), client.ObjectKeyFromObject(applied.Object)), "lab"))
				})
			}
		})
	}
}
