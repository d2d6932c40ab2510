package workload

import (
	"encoding/json"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// decoded defines the format "v1:": a stored hash is that of this value's JSON.
func decoded(t *testing.T, value any) any {
	var plain any
	if err := json.Unmarshal([]byte(encode(value)), &plain); err != nil {
		t.Fatal(err)
	}
	return withoutEmpty(plain)
}

func withoutEmpty(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if value[key] = withoutEmpty(member); value[key] == nil {
				delete(value, key)
			}
		}
		if len(value) == 0 {
			return nil
		}
	case []any:
		for i, item := range value {
			value[i] = withoutEmpty(item)
		}
		if len(value) == 0 {
			return nil
		}
	}
	return value
}

func decodedContains(live, wanted any) bool {
	switch wanted := wanted.(type) {
	case nil:
		return true
	case map[string]any:
		members, _ := live.(map[string]any)
		for key, member := range wanted {
			if !decodedContains(members[key], member) {
				return false
			}
		}
		return true
	case []any:
		rest, _ := live.([]any)
		for _, item := range wanted {
			at := slices.IndexFunc(rest, func(candidate any) bool { return decodedContains(candidate, item) })
			if at < 0 {
				return false
			}
			rest = rest[at+1:]
		}
		return true
	}
	return live == wanted
}

func FuzzTemplatesReadInPlaceAsTheyDoDecoded(f *testing.F) {
	for _, text := range []string{"", "a", "a b", "a!", `"`, `\`, `\"`, `"},{"a":[`, "<&>", "é\u2028", "\xff", "\x00\n", "null"} {
		for _, number := range []int64{0, -1, 999999999999999, 1<<53 + 1, 1<<63 - 1} {
			f.Add(text, "a", number, uint8(number))
			f.Add("A", text, number, uint8(len(text)))
		}
	}
	f.Fuzz(func(t *testing.T, first, second string, number int64, parts uint8) {
		with := func(parts uint8) corev1.PodTemplateSpec {
			template := podTemplate(first, []corev1.EnvVar{{Name: second}, {Name: first, Value: second}, {}}[parts&3:]...)
			// The API server stores only valid UTF-8, so two keys never decode to one.
			template.Annotations = map[string]string{string([]rune(first)): second, string([]rune(second)): ""}
			if parts&4 == 0 {
				template.Spec.ActiveDeadlineSeconds = &number
				template.Spec.Volumes = []corev1.Volume{{Name: first, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
				template.Spec.Tolerations, template.Spec.Affinity = []corev1.Toleration{{}, {Key: second}}, &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}}
			}
			return template
		}
		whole, part := with(0), with(parts)
		for _, value := range []any{whole, part.Spec, first, nil, struct{}{}} {
			if got, want := canonical(value), encode(decoded(t, value)); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
		for _, pair := range [][2]any{{whole, part}, {part, whole}, {whole, podTemplate(second)}} {
			live, wanted := canonical(pair[0]), canonical(pair[1])
			if got := contains(live, wanted); got != decodedContains(decoded(t, pair[0]), decoded(t, pair[1])) {
				t.Errorf("that %s contains %s is %t", live, wanted, got)
			}
			if got := spelledAs(live, wanted); got != wanted {
				t.Errorf("%s has no quantity, and is respelled as %s", wanted, got)
			}
		}
	})
}

func BenchmarkAnUnchangedTemplate(b *testing.B) {
	desired := podTemplate("lab:1", corev1.EnvVar{Name: "NB_PREFIX", Value: "/notebook/team/lab"})
	sizes := corev1.ResourceList{"cpu": resource.MustParse("500m"), "memory": resource.MustParse("1Gi")}
	desired.Labels, desired.Spec.Containers[0].Resources = map[string]string{"app": "lab"}, corev1.ResourceRequirements{Limits: sizes, Requests: sizes}
	for _, name := range []string{"home", "data"} {
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}
		desired.Spec.Volumes = append(desired.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}})
		desired.Spec.Containers[0].VolumeMounts = append(desired.Spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name})
	}
	var workload metav1.ObjectMeta
	var live corev1.PodTemplateSpec
	newTemplate(desired, desired.Spec).write(&workload, &live)
	live.Spec.DNSPolicy, live.Spec.Containers[0].ImagePullPolicy = corev1.DNSClusterFirst, corev1.PullAlways
	for b.Loop() {
		if newTemplate(desired, desired.Spec).sync(&workload, &live, true) {
			b.Fatal("it changed")
		}
	}
}
