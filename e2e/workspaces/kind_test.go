package workspaces_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func TestKindStatus(t *testing.T) {
	harness.Start(t, binary, harness.Neither, noWebhooks)

	parallel(t, "it counts Workspaces, and holds the kind while there are any", func(t *testing.T) {
		k := createKind(t, func(k *kind) { sizes(k)[0].Redirect = &v1beta1.Redirect{To: "large"} })
		harness.Await(t, "", k.Name, usedBy(0))
		first, second := create(t, k, paused), create(t, k, paused, withImage("manual"))
		got := harness.Await(t, "", k.Name, usedBy(2)).Status.PodTemplateOptions
		if !slices.Equal(got.PodConfig, []v1beta1.OptionUsage{{ID: "small", Workspaces: 2}, {ID: "large"}}) ||
			!slices.Equal(got.ImageConfig, []v1beta1.OptionUsage{{ID: "echo", Workspaces: 1}, {ID: "manual", Workspaces: 1}, {ID: "missing"}, {ID: "jupyter"}}) {
			t.Errorf("the counts are %+v", got)
		}
		edit(t, k, func(k *kind) { k.Finalizers = nil })
		harness.Await(t, "", k.Name, usedBy(2))

		harness.Delete(t, k)
		harness.Delete(t, first)
		harness.Await(t, "", k.Name, usedBy(1))
		harness.Delete(t, second)
		harness.AwaitGone[kind](t, "", k.Name)
	})

	parallel(t, "it follows the pictures in a labelled ConfigMap", func(t *testing.T) {
		pictures := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace(t), Name: "pictures"}, Data: map[string]string{"icon": "<svg/>"}}
		harness.Create(t, pictures)
		asset := func(key string) v1beta1.Asset {
			return v1beta1.Asset{ConfigMap: &v1beta1.AssetConfigMap{Namespace: pictures.Namespace, Name: "pictures", Key: key, MediaType: "image/svg+xml"}}
		}
		k := createKind(t, func(k *kind) { k.Spec.Spawner.Icon, k.Spec.Spawner.Logo = asset("icon"), asset("logo") })
		awaitPictures := func(icon, logo string) {
			t.Helper()
			shown := func(status v1beta1.AssetStatus) string {
				if status.ConfigMap != nil {
					return status.SHA256 + status.ConfigMap.ErrorType
				}
				return status.SHA256
			}
			harness.Await(t, "", k.Name, func(k *kind) error {
				return harness.Expect(shown(k.Status.SpawnerIcon) == icon && shown(k.Status.SpawnerLogo) == logo, "its status is %+v", k.Status)
			})
		}
		digest := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

		awaitPictures("NotFound", "NotFound")
		edit(t, pictures, func(c *corev1.ConfigMap) { c.Labels = map[string]string{v1beta1.ImageSourceLabel: "true"} })
		awaitPictures(digest("<svg/>"), "KeyNotFound")
		edit(t, pictures, func(c *corev1.ConfigMap) { c.BinaryData = map[string][]byte{"logo": {0xff}} })
		awaitPictures(digest("<svg/>"), digest("\xff"))
		edit(t, k, func(k *kind) { k.Spec.Spawner.Icon = newKind().Spec.Spawner.Icon })
		awaitPictures("", digest("\xff"))
	})
}
