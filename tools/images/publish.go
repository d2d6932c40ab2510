package images

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

var (
	architectures = []string{"amd64", "arm64"}
	validTag      = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
)

// Save writes the image of the program in dir, for this machine's architecture, as a file for docker load.
func (r Release) Save(ctx context.Context, dir, outputDir string) (path string, digest v1.Hash, err error) {
	tag, err := r.tag(filepath.Base(dir))
	if err != nil {
		return "", digest, err
	}
	image, err := r.build(ctx, dir, runtime.GOARCH)
	if err != nil {
		return "", digest, err
	}
	path = filepath.Join(outputDir, filepath.Base(dir)+".tar")
	if err := os.MkdirAll(outputDir, 0o755); err != nil {
		return "", digest, err
	}
	if err := tarball.WriteToFile(path, tag, image); err != nil {
		return "", digest, fmt.Errorf("write %s: %w", path, err)
	}
	digest, err = image.Digest()
	return path, digest, err
}

// Push publishes the program in dir for every architecture under one tag, with docker login's credentials.
func (r Release) Push(ctx context.Context, dir, registry string) (reference string, digest v1.Hash, err error) {
	tag, err := r.tagIn(registry, filepath.Base(dir))
	if err != nil {
		return "", digest, err
	}
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, architecture := range architectures {
		image, err := r.build(ctx, dir, architecture)
		if err != nil {
			return "", digest, err
		}
		platform := &v1.Platform{OS: "linux", Architecture: architecture}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return "", digest, fmt.Errorf("push %s: %w", tag, err)
	}
	digest, err = index.Digest()
	return tag.String(), digest, err
}

// Reference returns the name that Push gives a program's image, or without a registry the one that Save gives it.
func (r Release) Reference(program, registry string) (string, error) {
	tag, err := r.tag(program)
	if strings.TrimSpace(registry) != "" {
		tag, err = r.tagIn(registry, program)
	}
	return tag.String(), err
}

func (r Release) tagIn(registry, program string) (name.Tag, error) {
	prefix := strings.ToLower(strings.TrimRight(strings.TrimSpace(registry), "/"))
	// The library would take a first part that is no host for an account on a public registry.
	if host, _, _ := strings.Cut(prefix, "/"); !strings.ContainsAny(host, ".:") || strings.Contains(prefix, "//") {
		return name.Tag{}, fmt.Errorf("the registry is %q: it takes a host with a dot or a port, and an optional path", registry)
	}
	return r.tag(prefix + "/" + program)
}

func (r Release) tag(image string) (name.Tag, error) {
	if !validTag.MatchString(r.Version) {
		return name.Tag{}, fmt.Errorf("the version is %q: it takes an image tag, of up to 128 letters, digits, and _ . -", r.Version)
	}
	return name.NewTag(image + ":" + r.Version)
}
