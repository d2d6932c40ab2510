package ship_test

import (
	"archive/tar"
	"debug/elf"
	"io"
	"log"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	"github.com/kubeflowrouting/kubeflow-routing/tools/images"
)

const (
	version  = "v1.2.3-test"
	sizeCeil = 30_000_000
)

func runMake(args ...string) (string, error) {
	return run(nil, "make", append([]string{"--silent", "VERSION=" + version}, args...)...)
}

var makeImages = sync.OnceValues(func() (string, error) {
	dist := filepath.Join(harness.Cluster.Dir, "dist")
	_, err := runMake("images", "DIST="+dist)
	return dist, err
})

// imageOf opens a controller's file as docker load does, by the tag in it.
func imageOf(t *testing.T, controller string) v1.Image {
	t.Helper()
	dist, err := makeImages()
	harness.Must(t, err)
	tag, err := name.NewTag(controller + ":" + version)
	harness.Must(t, err)
	image, err := tarball.ImageFromPath(filepath.Join(dist, controller+".tar"), &tag)
	harness.Must(t, err)
	return image
}

// unpack returns a folder with the image's one file.
func unpack(t *testing.T, image v1.Image) string {
	t.Helper()
	root, files := t.TempDir(), mutate.Extract(image)
	defer func() { _ = files.Close() }()
	archive := tar.NewReader(files)
	header, err := archive.Next()
	harness.Must(t, err)
	if header.Name != "manager" || header.Mode != 0o555 {
		t.Fatalf("the image holds %s with mode %o", header.Name, header.Mode)
	}
	program, err := io.ReadAll(archive)
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(filepath.Join(root, header.Name), program, header.FileInfo().Mode()))
	if header, err := archive.Next(); err == nil {
		t.Errorf("the image also holds %s", header.Name)
	}
	return root
}

func machineOfStaticStripped(t *testing.T, path string) elf.Machine {
	t.Helper()
	program, err := elf.Open(path)
	harness.Must(t, err)
	defer func() { _ = program.Close() }()
	for _, section := range []string{".interp", ".dynamic", ".symtab", ".debug_info"} {
		if program.Section(section) != nil {
			t.Errorf("the program has the section %s", section)
		}
	}
	return program.Machine
}

func TestEachImageIsOneSmallStaticProgram(t *testing.T) {
	commit, err := run(nil, "git", "rev-parse", "HEAD")
	harness.Must(t, err)
	commit = strings.TrimSpace(commit)
	for _, controller := range controllers {
		image := imageOf(t, controller)
		config, err := image.ConfigFile()
		harness.Must(t, err)
		label := func(key string) string { return config.Config.Labels["org.opencontainers.image."+key] }
		if label("title") != controller || label("version") != version || label("revision") != commit ||
			!regexp.MustCompile(`^[1-9]\d*:[1-9]\d*$`).MatchString(config.Config.User) {
			t.Errorf("%s has the configuration %+v", controller, config.Config)
		}
		manifest, err := image.Manifest()
		harness.Must(t, err)
		if layers := manifest.Layers; len(layers) != 1 || layers[0].Size >= sizeCeil {
			t.Errorf("%s has the layers %v", controller, layers)
		}
		program := filepath.Join(unpack(t, image), config.Config.Entrypoint[0])
		machineOfStaticStripped(t, program)
		if said, err := run(nil, program, "--version"); err != nil || !strings.Contains(said, version) || !strings.Contains(said, commit[:7]) {
			t.Errorf("%s --version gives %q: %v", controller, said, err)
		}
	}
}

func TestACopyOfTheSourceElsewhereGivesTheSameDigest(t *testing.T) {
	const controller = "tensorboard-controller"
	first, elsewhere := imageOf(t, controller), t.TempDir()
	config, err := first.ConfigFile()
	harness.Must(t, err)
	for _, module := range []string{controller, "internal", "routing"} {
		harness.Must(t, os.CopyFS(filepath.Join(elsewhere, module), os.DirFS(process.Root(module))))
	}
	for variable, value := range map[string]string{"CGO_ENABLED": "1", "GOFLAGS": "-tags=other", "GOAMD64": "v3", "TZ": "Asia/Tokyo"} {
		t.Setenv(variable, value)
	}
	release := images.Release{Version: version, Commit: config.Config.Labels["org.opencontainers.image.revision"]}
	path, _, err := release.Save(t.Context(), filepath.Join(elsewhere, controller), elsewhere)
	harness.Must(t, err)
	dist, _ := makeImages()
	if read(t, path) != read(t, filepath.Join(dist, controller+".tar")) {
		t.Error("the two builds differ")
	}
}

// A controller would take minutes to compile for the other architecture, so a tiny program stands in.
func TestPushPublishesBothArchitecturesUnderOneTag(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	host := server.Listener.Addr().String()
	push := func() string {
		out, err := runMake("push", "REGISTRY="+host+"/Team/", "CONTROLLERS=e2e/ship/testdata/tiny-controller")
		harness.Must(t, err)
		return out
	}
	first := push()
	tag, err := name.NewTag(host + "/team/tiny-controller:" + version)
	harness.Must(t, err)
	index, err := remote.Index(tag)
	harness.Must(t, err)
	harness.Must(t, validate.Index(index))
	digest, err := index.Digest()
	harness.Must(t, err)
	if second := push(); second != first || !strings.Contains(first, digest.String()) {
		t.Errorf("the registry has %s after the pushes %q and %q", digest, first, second)
	}

	manifest, err := index.IndexManifest()
	harness.Must(t, err)
	machines := map[string]elf.Machine{}
	for _, entry := range manifest.Manifests {
		image, err := index.Image(entry.Digest)
		harness.Must(t, err)
		machines[entry.Platform.String()] = machineOfStaticStripped(t, filepath.Join(unpack(t, image), "manager"))
	}
	if want := map[string]elf.Machine{"linux/amd64": elf.EM_X86_64, "linux/arm64": elf.EM_AARCH64}; !maps.Equal(machines, want) {
		t.Errorf("the index holds %v", machines)
	}
}
