// Package images builds the controllers' images without a container engine or a base image. The same
// source, release and Go version give the same digest.
package images

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	repository = "github.com/kubeflowrouting/kubeflow-routing"
	entrypoint = "manager"
	// The kubelet can check runAsNonRoot only against a number.
	user = "65532:65532"
)

// No clock is read, since that would change the digest.
var created = time.Unix(0, 0).UTC()

// Release is what an image and its program say that they are. Version is also the image's tag.
type Release struct{ Version, Commit string }

// build compiles the main package in dir, and returns an image that holds only that program.
func (r Release) build(ctx context.Context, dir, architecture string) (v1.Image, error) {
	program, err := r.compile(ctx, dir, architecture)
	if err != nil {
		return nil, err
	}
	layer, err := layerOf(program)
	if err != nil {
		return nil, fmt.Errorf("pack %s: %w", dir, err)
	}
	base, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS: "linux", Architecture: architecture, Created: v1.Time{Time: created}, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{User: user, Entrypoint: []string{"/" + entrypoint}, Labels: map[string]string{
			"org.opencontainers.image.title":    filepath.Base(dir),
			"org.opencontainers.image.version":  r.Version,
			"org.opencontainers.image.revision": r.Commit,
			"org.opencontainers.image.source":   "https://" + repository,
			"org.opencontainers.image.licenses": "Apache-2.0",
		}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.Append(base, mutate.Addendum{Layer: layer, History: v1.History{Created: v1.Time{Time: created}, CreatedBy: "go build"}})
}

func (r Release) compile(ctx context.Context, dir, architecture string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "image-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	output := filepath.Join(scratch, entrypoint)
	link := fmt.Sprintf("-s -w -X '%[1]s.version=%[2]s' -X '%[1]s.commit=%[3]s'", repository+"/internal/process", r.Version, r.Commit)
	command := exec.CommandContext(ctx, "go", "build", "-C", dir, "-buildvcs=false", "-ldflags="+link, "-o", output, ".")
	command.Env = append(os.Environ(), BuildEnvironment("linux", architecture)...)
	if out, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("compile %s for %s: %w\n%s", dir, architecture, err, out)
	}
	return os.ReadFile(output)
}

// BuildEnvironment returns the variables that make go build repeatable, whatever the builder has set.
func BuildEnvironment(system, architecture string) []string {
	return []string{"GOFLAGS=-trimpath", "CGO_ENABLED=0", "GOWORK=off", "GOOS=" + system, "GOARCH=" + architecture, "GOAMD64=v1", "GOARM64=v8.0"}
}

func layerOf(program []byte) (v1.Layer, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := writer.WriteHeader(&tar.Header{Name: entrypoint, Mode: 0o555, Size: int64(len(program)), ModTime: created}); err != nil {
		return nil, err
	}
	_, err := writer.Write(program)
	if err := errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}
