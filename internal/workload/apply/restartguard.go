package apply

import (
	"context"
	"encoding/json"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

var errWouldRestart = errors.New("a webhook would also change the pod's template and so restart the pod, which is why this waits for its next start")

// withRestartGuard is a manager whose client is a [restartGuard].
type withRestartGuard struct{ manager.Manager }

func (m withRestartGuard) GetClient() client.Client { return restartGuard{m.Manager.GetClient()} }

// restartGuard refuses a patch that is not meant to restart a pod, if a dry run shows that it would. A mutating
// webhook that is newer than the pod, such as Kueue's for a default queue, rewrites the template at any write.
type restartGuard struct{ client.Client }

func (g restartGuard) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	data, err := patch.Data(object)
	if err != nil {
		return err
	}
	template, replicas := podsOf(object)
	if replicas == 0 || changesPods(data) {
		return g.Client.Patch(ctx, object, patch, options...)
	}
	trial, _ := object.DeepCopyObject().(client.Object)
	if err := g.Client.Patch(ctx, trial, patch, client.DryRunAll); err != nil {
		return err
	}
	if admitted, _ := podsOf(trial); !equality.Semantic.DeepEqual(admitted, template) {
		return apierrors.NewForbidden(schema.GroupResource{}, "", errWouldRestart)
	}
	return g.Client.Patch(ctx, object, patch, options...)
}

func podsOf(workload client.Object) (_ *corev1.PodTemplateSpec, replicas int32) {
	switch typed := workload.(type) {
	case *appsv1.StatefulSet:
		return &typed.Spec.Template, ptr.Deref(typed.Spec.Replicas, 1)
	case *appsv1.Deployment:
		return &typed.Spec.Template, ptr.Deref(typed.Spec.Replicas, 1)
	}
	return nil, 0
}

func changesPods(mergePatch []byte) bool {
	var patch struct {
		Spec map[string]json.RawMessage `json:"spec"`
	}
	return json.Unmarshal(mergePatch, &patch) == nil && (patch.Spec["template"] != nil || patch.Spec["replicas"] != nil)
}
