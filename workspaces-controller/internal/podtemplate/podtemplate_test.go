package podtemplate_test

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/diff"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeflowrouting/kubeflow-routing/internal/growth"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/fixture"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/podtemplate"
)

var (
	//go:embed testdata/given.yaml
	given string
	//go:embed testdata/template.golden.yaml
	golden string
)

func givenChoice(t *testing.T) options.Choice {
	objects := fixture.Parse[struct {
		Workspace *v1beta1.Workspace
		Kind      *v1beta1.WorkspaceKind
	}](t, given)
	return options.Choose(objects.Workspace, objects.Kind)
}

func TestTheTemplateMatchesTheGoldenFileAndSharesNoMemory(t *testing.T) {
	choice := givenChoice(t)
	got, err := podtemplate.Build(choice, "ws-lab")
	if want := *fixture.Parse[corev1.PodTemplateSpec](t, golden); err != nil || !equality.Semantic.DeepEqual(want, got) {
		t.Fatalf("%v\n%s", err, diff.Diff(want, got))
	}
	got.Spec.NodeSelector["pool"], *got.Spec.SecurityContext.FSGroup, *got.Spec.Volumes[3].Secret.DefaultMode = "other", 1, 1
	if fresh := givenChoice(t); !equality.Semantic.DeepEqual(choice.Kind.Spec.PodTemplate, fresh.Kind.Spec.PodTemplate) || !reflect.DeepEqual(choice.Workspace, fresh.Workspace) {
		t.Error("the kind or the Workspace was changed")
	}
}

func TestAFaultOfTheKindNamesItsPlace(t *testing.T) {
	for want, breakIt := range map[string]func(options.Choice){
		`imageConfig "image" lists port 8888 twice`: func(c options.Choice) { c.Image.Spec.Ports[0].Port = 8888 },
		"extraEnv[PREFIX].value: does not parse":    func(c options.Choice) { c.Kind.Spec.PodTemplate.ExtraEnv[0].Value = "{{" },
	} {
		choice := givenChoice(t)
		breakIt(choice)
		if _, err := podtemplate.Build(choice, "ws-lab"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestHoweverVolumesCollideThePodIsValidAndEachOwnPathIsMounted(t *testing.T) {
	paths := []v1beta1.MountPath{"/home/user", "/a", "/b", "/c", "/d"}
	names := []string{"home-volume", "data-volume-0", "secret-volume-1", "x", "y"}
	choice := givenChoice(t)
	own, kind := &choice.Workspace.Spec.PodTemplate.Volumes, &choice.Kind.Spec.PodTemplate
	for seed := range uint64(300) {
		random, asked := rand.New(rand.NewPCG(seed, 0)), sets.New[string]()
		*own, kind.ExtraVolumes, kind.ExtraVolumeMounts = v1beta1.Volumes{Home: []v1beta1.ObjectName{"", "home"}[random.IntN(2)]}, nil, nil
		for range random.IntN(4) {
			data, secret := paths[random.IntN(len(paths))], paths[random.IntN(len(paths))]
			asked.Insert(string(data), string(secret))
			own.Data, own.Secrets = append(own.Data, v1beta1.DataVolume{MountPath: data}), append(own.Secrets, v1beta1.SecretVolume{MountPath: secret})
			kind.ExtraVolumes = append(kind.ExtraVolumes, corev1.Volume{Name: names[random.IntN(len(names))]})
			kind.ExtraVolumeMounts = append(kind.ExtraVolumeMounts, corev1.VolumeMount{Name: names[random.IntN(len(names))], MountPath: string(paths[random.IntN(len(paths))])})
		}
		template, err := podtemplate.Build(choice, "ws-lab")
		if err != nil {
			t.Fatal(err)
		}
		volumes, mounted := sets.New[string](), sets.New[string]()
		for _, volume := range template.Spec.Volumes {
			volumes.Insert(volume.Name)
		}
		mounts := template.Spec.Containers[0].VolumeMounts
		for _, mount := range mounts {
			if volumes.Has(mount.Name) {
				mounted.Insert(mount.MountPath)
			}
		}
		if len(volumes) != len(template.Spec.Volumes) || len(mounted) != len(mounts) || !mounted.IsSuperset(asked) {
			t.Fatalf("seed %d: %+v gives the volumes %v and the mounts %v", seed, own, template.Spec.Volumes, mounts)
		}
	}
}

func TestAClaimThatIsNamedTwiceIsOneVolumeAndNoMountBecomesWritable(t *testing.T) {
	choice := givenChoice(t)
	kind := &choice.Kind.Spec.PodTemplate
	choice.Workspace.Spec.PodTemplate.Volumes = v1beta1.Volumes{Data: []v1beta1.DataVolume{{PVCName: "same", MountPath: "/a", ReadOnly: true}, {PVCName: "same", MountPath: "/b"}}}
	source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "same", ReadOnly: true}}
	kind.ExtraVolumes, kind.ExtraVolumeMounts = []corev1.Volume{{Name: "shared", VolumeSource: source}}, []corev1.VolumeMount{{Name: "shared", MountPath: "/c"}}
	template, err := podtemplate.Build(choice, "ws-lab")
	if err != nil {
		t.Fatal(err)
	}
	const name = "data-volume-0"
	want := []corev1.VolumeMount{{Name: name, MountPath: "/a", ReadOnly: true}, {Name: name, MountPath: "/b"}, {Name: name, MountPath: "/c", ReadOnly: true}}
	if volumes := template.Spec.Volumes; len(volumes) != 1 || volumes[0].PersistentVolumeClaim.ReadOnly || !equality.Semantic.DeepEqual(template.Spec.Containers[0].VolumeMounts, want) {
		t.Errorf("it has the volumes %v and the mounts %v", volumes, template.Spec.Containers[0].VolumeMounts)
	}
}

func TestTheCostOfATemplateIsLinearInItsVolumes(t *testing.T) {
	growth.CheckLinear(t, 3000, func(count int) func() {
		choice := givenChoice(t)
		volumes := &choice.Workspace.Spec.PodTemplate.Volumes
		for i := range count {
			// Each claim is mounted twice.
			volumes.Data = append(volumes.Data, v1beta1.DataVolume{PVCName: v1beta1.ObjectName(fmt.Sprint("claim", i/2)), MountPath: v1beta1.MountPath(fmt.Sprint("/", i))})
		}
		return func() {
			if _, err := podtemplate.Build(choice, "ws-lab"); err != nil {
				t.Error(err)
			}
		}
	})
}
