package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// createCrowd puts the steps of pipelines into the owners' own namespaces.
func (s *server) createCrowd(ctx context.Context) error {
	return inParallel(ctx, *crowd, func(i int) error {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespaceOf(i), Name: fmt.Sprintf("step-%d", i), Labels: map[string]string{"app": "pipeline"}},
			Spec: corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{
				Name: "main", Image: "example.test/step:1", Command: []string{"python", "train.py", "--epochs=10"},
			}}},
		}
		err := s.Client.Create(ctx, pod)
		for _, eventType := range []string{corev1.EventTypeNormal, corev1.EventTypeWarning} {
			if err == nil {
				err = s.Client.Create(ctx, &corev1.Event{
					ObjectMeta:     metav1.ObjectMeta{Namespace: pod.Namespace, GenerateName: pod.Name + "-"},
					InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
					Type:           eventType, Reason: "Pulling", Message: `Pulling image "example.test/step:1"`, LastTimestamp: metav1.Now(),
				})
			}
		}
		return err
	})
}
