package workload

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
)

// probedPort returns the port of the default probe, or zero.
func probedPort(t *testing.T, template corev1.PodTemplateSpec) (port int32) {
	t.Helper()
	if probe := template.Spec.Containers[0].ReadinessProbe; probe != nil && probe.TCPSocket != nil {
		port = probe.TCPSocket.Port.IntVal
	}
	if diagnosis.HasDefaultProbe(&template) != (port != 0) {
		t.Errorf("port %d is probed, and the annotations are %v", port, template.Annotations)
	}
	return port
}

func probedServer(on bool, inputs string) DesiredStatefulSet {
	server := serverOf("lab:1", inputs)
	server.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 8888}}
	server.DefaultProbe = on
	return server.Desired()
}

func TestTheDefaultProbeComesAndGoesOnlyWithAStart(t *testing.T) {
	for on, want := range map[bool]int32{true: 8888, false: 0} {
		live, desired := probedServer(!on, "old").New(), probedServer(on, "old")
		if desired.CopyTo(live, CopyOptions{Replaceable: true}) || desired.TemplateDiffers(live) {
			t.Errorf("on=%t: the setting alone changes the StatefulSet, or is a pending restart", on)
		}
		edited := live.DeepCopy()
		probedServer(on, "new").CopyTo(edited, CopyOptions{})
		Stop(live)
		takenOver := live.DeepCopy()
		takenOver.Annotations = nil
		desired.CopyTo(live, CopyOptions{})
		desired.CopyTo(takenOver, CopyOptions{})
		for after, target := range map[string]*appsv1.StatefulSet{"an edit": edited, "a start": live, "a takeover and a start": takenOver} {
			if got := probedPort(t, target.Spec.Template); got != want {
				t.Errorf("on=%t: after %s, port %d is probed", on, after, got)
			}
		}
	}
}

func TestWhichPortOfAServerIsProbed(t *testing.T) {
	for containers, want := range map[string]int32{
		"{ports: [{containerPort: 80}, {containerPort: 81}]}":              80,
		"{ports: [{containerPort: 80}], livenessProbe: {exec: {}}}":        80,
		"{ports: [{containerPort: 80}]}, {readinessProbe: {exec: {}}}":     80,
		"{ports: [{containerPort: 80}], readinessProbe: {exec: {}}}":       0,
		"{ports: [{containerPort: 80, protocol: UDP}]}":                    0,
		"{name: no-ports}, {name: other, ports: [{containerPort: 15000}]}": 0,
	} {
		server := Server{Template: *fromYAML[corev1.PodTemplateSpec](t, "spec: {containers: ["+containers+"]}"), DefaultProbe: true}
		if got := probedPort(t, server.Desired().New().Spec.Template); got != want {
			t.Errorf("%s: port %d is probed", containers, got)
		}
		if probedPort(t, server.Template) != 0 {
			t.Errorf("%s: the caller's template was changed", containers)
		}
	}
}

func TestAViewersTargetPortMayBeAnotherContainers(t *testing.T) {
	for second, want := range map[string]int32{
		"{ports: [{name: web, containerPort: 81}]}":                             81,
		"{ports: [{name: web, containerPort: 81}], readinessProbe: {exec: {}}}": 0,
		"{ports: [{name: other, containerPort: 81}]}":                           0,
	} {
		viewer := Viewer{Template: *fromYAML[corev1.PodTemplateSpec](t, "spec: {containers: [{name: first}, "+second+"]}"), ProbePort: intstr.FromString("web")}
		if got := probedPort(t, viewer.Desired(Variant{}).New().Spec.Template); got != want {
			t.Errorf("%s: port %d is probed", second, got)
		}
	}
}

func TestACorrectedTargetPortRestartsOnlyAViewerThatIsNotReady(t *testing.T) {
	probing := func(port int32) DesiredDeployment {
		viewer := viewerOf("image", "a")
		viewer.ProbePort = intstr.FromInt32(port)
		return viewer.Desired(Variant{})
	}
	for _, c := range []struct{ before, ready, want int32 }{{80, 0, 8080}, {80, 1, 80}, {0, 0, 0}} {
		live := probing(c.before).New()
		live.Status.ReadyReplicas = c.ready
		probing(8080).CopyTo(live, false)
		if got := probedPort(t, live.Spec.Template); got != c.want {
			t.Errorf("%+v: port %d is probed", c, got)
		}
	}
}
