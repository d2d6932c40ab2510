package viewers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	boardv1 "github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
)

func TestTensorboard(t *testing.T) {
	controller := harness.Start(t, boards, harness.Both,
		"TENSORBOARD_REQUESTS= CPU=100m, memory=256Mi", "TENSORBOARD_LIMITS=memory=1Gi", "TENSORBOARD_SERVICE_ACCOUNT=default-editor", "TENSORBOARD_ENV_SECRET=minio")
	serve := func(t *testing.T, logsPath string) (*boardv1.Tensorboard, *corev1.Pod) {
		t.Helper()
		board := newBoard(namespaceWithClaim(t), "logs", logsPath)
		harness.Create(t, board)
		return harness.Await(t, board.Namespace, "logs", boardReady), harness.ReadyPod(t, board.Namespace, boardLabel, "logs")
	}

	t.Run("the operator's settings reach a new pod", func(t *testing.T) {
		_, pod := serve(t, "s3://bucket/runs")
		server := pod.Spec.Containers[0]
		got := fmt.Sprintln(server.Resources.Requests.Cpu(), server.Resources.Limits.Memory(), pod.Spec.ServiceAccountName,
			server.EnvFrom[0].SecretRef.Name, server.ReadinessProbe.TCPSocket.Port.IntValue())
		if got != "100m 1Gi default-editor minio 6006\n" {
			t.Errorf("the pod has %s", got)
		}
	})

	t.Run("only a new logspath restarts the pod", func(t *testing.T) {
		board, pod := serve(t, "pvc://data/a")
		before := harness.Await[appsv1.Deployment](t, board.Namespace, "logs")
		edit := func(logsPath string) {
			harness.Edit(t, board.Namespace, "logs", func(b *boardv1.Tensorboard) {
				b.Spec.LogsPath, b.Labels = logsPath, map[string]string{"access-ml-pipeline": "true"}
			})
		}
		edit("PVC://data//a/\r\n")
		controller.Settle(t)
		checkNotRolled(t, before)

		edit("pvc://data/../b")
		harness.Await(t, board.Namespace, "logs", boardIs("InvalidSpec", "Available"))
		harness.AwaitWarning(t, board, "InvalidSpec", `spec.logspath "pvc://data/../b"`)
		checkNotRolled(t, before)

		edit("pvc://data//b")
		pod = harness.ReadyPod(t, board.Namespace, boardLabel, "logs", pod.UID)
		if mount := pod.Spec.Containers[0].VolumeMounts[0]; mount.SubPath != "b" || pod.Labels["access-ml-pipeline"] != "true" {
			t.Errorf("the new pod has %+v and %v", mount, pod.Labels)
		}
		harness.Await(t, board.Namespace, "logs", boardReady)
	})

	t.Run("children are repaired, and other people's keys stay", func(t *testing.T) {
		board, _ := serve(t, "s3://bucket")
		namespace := board.Namespace
		harness.Delete(t, harness.Await[istiov1.VirtualService](t, namespace, "logs"))
		harness.Delete(t, harness.Await[corev1.Service](t, namespace, "logs"))
		harness.Await[istiov1.VirtualService](t, namespace, "logs")
		harness.Edit(t, namespace, "logs", func(s *corev1.Service) {
			s.Labels["theirs"], s.Annotations, s.Spec.Ports[0].Port = "kept", map[string]string{"theirs": "kept"}, 81
		})
		harness.Edit(t, namespace, "logs", func(d *appsv1.Deployment) { d.Labels["theirs"], d.Spec.Replicas = "kept", new(int32(2)) })

		harness.Await(t, namespace, "logs", func(s *corev1.Service) error {
			return harness.Expect(s.Spec.Ports[0].Port == 80 && s.Labels["theirs"] == "kept" && s.Annotations["theirs"] == "kept", "it is %+v", s)
		})
		harness.Await(t, namespace, "logs", func(d *appsv1.Deployment) error {
			return harness.Expect(*d.Spec.Replicas == 1 && d.Status.ObservedGeneration == d.Generation && d.Labels["theirs"] == "kept", "it is %+v", d)
		})
		awaitEchoFrom(t, "/tensorboard/"+namespace+"/logs/", harness.ReadyPod(t, namespace, boardLabel, "logs"))
		harness.Await(t, namespace, "logs", boardReady)
		checkQuiet(t, controller, board)
	})

	t.Run("one without a spec is reported, and gets no pod", func(t *testing.T) {
		namespace := harness.Namespace(t)
		harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(
			"{apiVersion: tensorboard.kubeflow.org/v1alpha1, kind: Tensorboard, metadata: {name: bare, namespace: "+namespace+"}}")))
		harness.AwaitWarning(t, harness.Await(t, namespace, "bare", boardIs("InvalidSpec")), "InvalidSpec", "spec.logspath")
		if harness.Exists[appsv1.Deployment](t, namespace, "bare") {
			t.Error("it has a Deployment")
		}
	})

	t.Run("a pod is made to fit restricted Pod Security", func(t *testing.T) {
		namespace := harness.Namespace(t)
		harness.Edit(t, "", namespace, func(n *corev1.Namespace) { n.Labels["pod-security.kubernetes.io/enforce"] = "restricted" })
		harness.Create(t, newBoard(namespace, "logs", "pvc://data/runs"))
		harness.ReadyPod(t, namespace, boardLabel, "logs")
	})

	t.Run("a pod that admission refuses is reported", func(t *testing.T) {
		namespace := harness.Namespace(t)
		noPods := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")}
		quota := &corev1.ResourceQuota{ObjectMeta: named(namespace, "none"), Spec: corev1.ResourceQuotaSpec{Hard: noPods}}
		harness.Create(t, quota)
		// Admission goes by the status, and no quota controller runs here.
		quota.Status = corev1.ResourceQuotaStatus{Hard: noPods, Used: noPods}
		harness.Must(t, harness.Cluster.Client.Status().Update(t.Context(), quota))
		board := newBoard(namespace, "logs", "s3://bucket")
		harness.Create(t, board)
		harness.Await(t, namespace, "logs", boardIs("PodNotCreated", "ReplicaFailure"))
		harness.AwaitWarning(t, board, "PodNotCreated", "exceeded quota: none")
	})

	t.Run("a deletion in the foreground ends", func(t *testing.T) {
		board, _ := serve(t, "s3://bucket")
		harness.Delete(t, board, client.PropagationPolicy(metav1.DeletePropagationForeground))
		harness.AwaitGone[boardv1.Tensorboard](t, board.Namespace, "logs")
	})

	t.Run("orphaned children go to a new Tensorboard of the name, pod and all", func(t *testing.T) {
		board, pod := serve(t, "s3://bucket")
		harness.Delete(t, board, client.PropagationPolicy(metav1.DeletePropagationOrphan))
		harness.AwaitGone[boardv1.Tensorboard](t, board.Namespace, "logs")
		harness.Create(t, newBoard(board.Namespace, "logs", "s3://bucket"))
		harness.Await(t, board.Namespace, "logs", boardReady)
		awaitEchoFrom(t, "/tensorboard/"+board.Namespace+"/logs/", pod)
		checkServicesSelectOnePodEach(t, board.Namespace, 1)
	})

	t.Run("a CRD that prunes our messages causes no writes", func(t *testing.T) {
		board, _ := serve(t, "s3://bucket")
		editCondition := func(change func(map[string]apiextensionsv1.JSONSchemaProps)) {
			harness.Edit(t, "", "tensorboards.tensorboard.kubeflow.org", func(crd *apiextensionsv1.CustomResourceDefinition) {
				change(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"].Properties["conditions"].Items.Schema.Properties)
			})
		}
		editCondition(func(fields map[string]apiextensionsv1.JSONSchemaProps) { delete(fields, "message") })
		defer editCondition(func(fields map[string]apiextensionsv1.JSONSchemaProps) {
			fields["message"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
		})
		harness.Await(t, board.Namespace, "logs", func(b *boardv1.Tensorboard) error {
			return harness.Expect(b.Status.Conditions[0].Message == "", "the message is not pruned")
		})
		harness.Edit(t, board.Namespace, "logs", func(b *boardv1.Tensorboard) { b.Spec.LogsPath = "" })
		harness.Await(t, board.Namespace, "logs", boardIs("InvalidSpec", "Available"))
		checkQuiet(t, controller, board)
	})
}

func TestAMissingFolderIsReported(t *testing.T) {
	harness.Start(t, boards, harness.Ambient, manualImage)
	board := newBoard(namespaceWithClaim(t), "logs", "pvc://data/runs")
	harness.Create(t, board)
	var pods []corev1.Pod
	harness.Eventually(t, func() error {
		pods = podsWith(t, board.Namespace, nil)
		return harness.Expect(len(pods) == 1 && len(pods[0].Spec.InitContainers) == 1, "no pod waits for the folder")
	})
	harness.EditStatus(t, board.Namespace, pods[0].Name, func(pod *corev1.Pod) {
		waiting := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(time.Now().Add(-8 * time.Second))}}
		pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: pod.Spec.InitContainers[0].Name, State: waiting}}
	})
	harness.AwaitWarning(t, board, "FolderNotFound", "pvc://data/runs does not exist")
}
