package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/tools/images"
)

type kustomization struct {
	Resources []string    `json:"resources"`
	Images    []imageName `json:"images"`
}

type imageName struct {
	Name    string `json:"name"`
	NewName string `json:"newName"`
	NewTag  string `json:"newTag"`
}

func (c checkout) imageNames(release images.Release, registry string) ([]imageName, error) {
	programs, err := filepath.Glob(filepath.Join(c.root, "*-controller", "main.go"))
	if err != nil {
		return nil, err
	}
	var names []imageName
	for _, program := range programs {
		controller := filepath.Base(filepath.Dir(program))
		reference, err := release.Reference(controller, registry)
		if err != nil {
			return nil, err
		}
		names = append(names, imageName{controller, strings.TrimSuffix(reference, ":"+release.Version), release.Version})
	}
	return names, nil
}

// renderOverlays writes <overlay>.yaml for each folder in config/overlays.
func (c checkout) renderOverlays(ctx context.Context, names []imageName, dir string) error {
	overlays, err := os.ReadDir(filepath.Join(c.root, "config", "overlays"))
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, overlay := range overlays {
		group.Go(func() error {
			manifest, err := c.render(ctx, filepath.Join(c.root, "config", "overlays", overlay.Name()), names)
			if err != nil {
				return fmt.Errorf("render the overlay %s: %w", overlay.Name(), err)
			}
			return os.WriteFile(filepath.Join(dir, overlay.Name()+".yaml"), manifest, 0o644)
		})
	}
	return group.Wait()
}

func (c checkout) render(ctx context.Context, overlay string, names []imageName) ([]byte, error) {
	site, err := os.MkdirTemp("", "release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(site) }()
	// kustomize refuses an absolute path.
	relative, pathErr := filepath.Rel(site, overlay)
	text, err := yaml.Marshal(kustomization{Resources: []string{relative}, Images: names})
	if err := errors.Join(pathErr, err, os.WriteFile(filepath.Join(site, "kustomization.yaml"), text, 0o600)); err != nil {
		return nil, err
	}
	return outputOf(exec.CommandContext(ctx, c.kubectl, "kustomize", site))
}
