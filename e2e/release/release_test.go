package release_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const (
	version = "v1.2.3-test"
	// Any other platform would compile every package again, so only this machine's is tested.
	platform = runtime.GOOS + "/" + runtime.GOARCH
	binary   = "kubectl-routing-" + runtime.GOOS + "-" + runtime.GOARCH
)

func makeRelease(t *testing.T, dist string, variables ...string) *exec.Cmd {
	return exec.CommandContext(t.Context(), "make", append([]string{
		"--silent", "--directory=" + process.Root(), "release", "DIST=" + dist, "VERSION=" + version, "PLATFORMS=" + platform, "REGISTRY=",
	}, variables...)...)
}

func namesIn(t *testing.T, dir string) []string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	harness.Must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// earlierRelease returns a folder for DIST, with a file of an earlier run in it.
func earlierRelease(t *testing.T) (dist, release string) {
	dist = t.TempDir()
	release = filepath.Join(dist, "release")
	harness.Must(t, os.Mkdir(release, 0o755))
	harness.Must(t, os.WriteFile(filepath.Join(release, "earlier.yaml"), nil, 0o600))
	return dist, release
}

func TestAReleaseHasThePluginEachOverlayAndChecksums(t *testing.T) {
	t.Parallel()
	dist, release := earlierRelease(t)
	harness.Output(t, makeRelease(t, dist, "REGISTRY=Registry.example:5000/team/", "RELEASE_URL=https://files.example/v1/"))
	checkKrewManifest(t, release)

	want, manifests := []string{"checksums.txt", "krew.yaml", binary, binary + ".tar.gz"}, map[string]string{}
	for _, overlay := range namesIn(t, process.Root("config", "overlays")) {
		want = append(want, overlay+".yaml")
		text := read(t, filepath.Join(release, overlay+".yaml"))
		if other, found := manifests[text]; found {
			t.Errorf("%s and %s have the same manifest", overlay, other)
		}
		manifests[text] = overlay
		var images, wantImages []string
		for _, deployment := range harness.OfKind[appsv1.Deployment](t, harness.Manifests(t, text), "Deployment") {
			images = append(images, deployment.Spec.Template.Spec.Containers[0].Image)
		}
		for _, controller := range controllers {
			if controller != "workspaces-controller" || !strings.HasSuffix(overlay, "without-workspaces") {
				wantImages = append(wantImages, "registry.example:5000/team/"+controller+":"+version)
			}
		}
		if slices.Sort(images); !slices.Equal(images, wantImages) {
			t.Errorf("%s runs %q", overlay, images)
		}
	}
	if slices.Sort(want); !slices.Equal(namesIn(t, release), want) || len(namesIn(t, dist)) != 1 {
		t.Errorf("the release has %q, in a folder with %q", namesIn(t, release), namesIn(t, dist))
	}

	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(read(t, process.Root("e2e", "ship", "testdata", "cert-manager.yaml"))+
		"\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: kubeflow-workspaces}}"+
		"\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: istio-system}}")))
	// The guide's commands, with a dry run, since the manifest's webhooks would have no server here.
	guide := strings.NewReplacer("kubectl-routing-linux-amd64", binary, "kubectl apply", "kubectl apply --dry-run=server").
		Replace(harness.CodeBlock(t, "guides/install.md", "# In a folder with the release's files"))
	home := t.TempDir()
	shell := exec.CommandContext(t.Context(), "bash", "-ec", "kubectl wait crd --all --for=condition=Established\n"+guide)
	shell.Dir = release
	shell.Env = []string{"HOME=" + home, "KUBECONFIG=" + harness.Cluster.Kubeconfig, "PATH=" + home + "/.local/bin:" + process.Tool("") + ":" + os.Getenv("PATH")}
	out := harness.Output(t, shell)
	commit := strings.TrimSpace(harness.Output(t, exec.CommandContext(t.Context(), "git", "rev-parse", "HEAD")))
	for _, text := range []string{version, commit, "deployment.apps/workspaces-controller"} {
		if !strings.Contains(out, text) {
			t.Errorf("the guide's commands do not print %q:\n%s", text, out)
		}
	}
	if checked := strings.Count(out, ": OK\n"); checked != len(want)-1 {
		t.Errorf("sha256sum checked %d of %d files", checked, len(want)-1)
	}
}

// checkKrewManifest does what krew does with it: check the archive's sum, unpack it, and run the program.
func checkKrewManifest(t *testing.T, release string) {
	var manifest struct {
		Spec struct {
			Version   string
			Platforms []struct {
				Selector         struct{ MatchLabels map[string]string }
				URI, SHA256, Bin string
			}
		}
	}
	harness.Must(t, yaml.Unmarshal([]byte(read(t, filepath.Join(release, "krew.yaml"))), &manifest))
	harness.Must(t, harness.Expect(manifest.Spec.Version == version && len(manifest.Spec.Platforms) == 1, "the manifest is %+v", manifest))
	entry, archive := manifest.Spec.Platforms[0], filepath.Join(release, binary+".tar.gz")
	if labels := entry.Selector.MatchLabels; labels["os"]+"/"+labels["arch"] != platform || entry.URI != "https://files.example/v1/"+binary+".tar.gz" ||
		entry.SHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, archive)))) {
		t.Errorf("the platform is %+v", entry)
	}
	shell := exec.CommandContext(t.Context(), "sh", "-ec", `tar -xzf "$0"; test -s LICENSE; "./$1" --version`, archive, entry.Bin)
	shell.Dir = t.TempDir()
	if out := harness.Output(t, shell); !strings.Contains(out, version) {
		t.Errorf("the archive's program prints %q", out)
	}
}

func TestABadVariableIsNamedAndKeepsTheLastRelease(t *testing.T) {
	t.Parallel()
	dist, release := earlierRelease(t)
	out, err := makeRelease(t, dist, "PLATFORMS="+platform+", linux-arm64", "REGISTRY=team", "RELEASE_URL=files").CombinedOutput()
	for _, message := range []string{`PLATFORMS has "linux-arm64"`, `the registry is "team"`, `RELEASE_URL is "files"`} {
		if err == nil || !strings.Contains(string(out), message) {
			t.Errorf("make release does not say %s: %v\n%s", message, err, out)
		}
	}
	if left := namesIn(t, release); !slices.Equal(left, []string{"earlier.yaml"}) {
		t.Errorf("the last release now has %q", left)
	}
}
