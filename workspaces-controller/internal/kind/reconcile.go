package kind

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

type controller struct {
	client client.Client
}

func (c controller) reconcile(ctx context.Context, kind *v1beta1.WorkspaceKind, report *reconciler.Report) {
	workspaces, err := Workspaces(ctx, c.client, kind.Name)
	if err != nil {
		report.Fail("WorkspacesUnknown", err)
		return
	}
	if cause := kind.Spec.Unreadable(); cause != "" {
		report.Warn("InvalidKind", "the spec cannot be read: "+cause)
	}
	report.Fail("FinalizerFailed", c.protect(ctx, kind.DeepCopy(), len(workspaces) > 0))

	status := v1beta1.WorkspaceKindStatus{
		Workspaces:         int32(len(workspaces)),
		PodTemplateOptions: v1beta1.OptionsUsage{ImageConfig: usage(options.Images(kind), workspaces), PodConfig: usage(options.Pods(kind), workspaces)},
		SpawnerIcon:        c.assetStatus(ctx, kind.Spec.Spawner.Icon, report),
		SpawnerLogo:        c.assetStatus(ctx, kind.Spec.Spawner.Logo, report),
	}
	if !equality.Semantic.DeepEqual(status, kind.Status) {
		report.Fail("StatusFailed", reconciler.WriteStatus(ctx, c.client, kind, status))
	}
}

func (c controller) protect(ctx context.Context, kind *v1beta1.WorkspaceKind, used bool) error {
	unchanged := client.MergeFromWithOptions(kind.DeepCopy(), client.MergeFromWithOptimisticLock{})
	added := used && kind.DeletionTimestamp == nil && controllerutil.AddFinalizer(kind, v1beta1.KindFinalizer)
	removed := !used && controllerutil.RemoveFinalizer(kind, v1beta1.KindFinalizer)
	if !added && !removed {
		return nil
	}
	if err := c.client.Patch(ctx, kind, unchanged); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("write the finalizer: %w", err)
	}
	return nil
}

func usage(list options.List, workspaces []v1beta1.Workspace) []v1beta1.OptionUsage {
	counts := map[v1beta1.OptionID]int32{}
	for i := range workspaces {
		counts[list.ChosenBy(&workspaces[i])]++
	}
	used := make([]v1beta1.OptionUsage, len(list.Entries))
	for i, option := range list.Entries {
		used[i] = v1beta1.OptionUsage{ID: option.ID, Workspaces: counts[option.ID]}
	}
	return used
}

func (c controller) assetStatus(ctx context.Context, asset v1beta1.Asset, report *reconciler.Report) v1beta1.AssetStatus {
	if asset.ConfigMap == nil {
		return v1beta1.AssetStatus{}
	}
	failed := func(errorType, message string) v1beta1.AssetStatus {
		report.Warn("PictureUnavailable", message)
		return v1beta1.AssetStatus{ConfigMap: &v1beta1.AssetError{ErrorType: errorType, ErrorMessage: message}}
	}
	name, configMap := client.ObjectKey{Namespace: asset.ConfigMap.Namespace, Name: string(asset.ConfigMap.Name)}, &corev1.ConfigMap{}
	if err := c.client.Get(ctx, name, configMap); apierrors.IsNotFound(err) {
		return failed("NotFound", fmt.Sprintf("there is no ConfigMap %s with the label %s=true", name, v1beta1.ImageSourceLabel))
	} else if err != nil {
		return failed("Other", fmt.Sprintf("read ConfigMap %s: %v", name, err))
	}
	picture, found := configMap.BinaryData[asset.ConfigMap.Key]
	if text, isText := configMap.Data[asset.ConfigMap.Key]; isText {
		picture, found = []byte(text), true
	}
	if !found {
		return failed("KeyNotFound", fmt.Sprintf("ConfigMap %s has no key %s", name, asset.ConfigMap.Key))
	}
	return v1beta1.AssetStatus{SHA256: fmt.Sprintf("%x", sha256.Sum256(picture))}
}
