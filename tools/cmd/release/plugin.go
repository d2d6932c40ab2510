package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/tools/images"
)

const plugin = "kubectl-routing"

// parsePlatforms checks the whole list first, since each platform takes minutes to compile.
func parsePlatforms(ctx context.Context, list string) ([]string, error) {
	known, err := outputOf(exec.CommandContext(ctx, "go", "tool", "dist", "list"))
	if err != nil {
		return nil, err
	}
	platforms := strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " ")))
	if len(platforms) == 0 {
		return nil, errors.New("PLATFORMS is empty: it takes a list such as linux/amd64 darwin/arm64")
	}
	for _, platform := range platforms {
		if !slices.Contains(strings.Fields(string(known)), platform) {
			return nil, fmt.Errorf("PLATFORMS has %q: it takes names from go tool dist list, such as linux/amd64", platform)
		}
	}
	return platforms, nil
}

// buildPlugin returns the path of the binary.
func (c checkout) buildPlugin(ctx context.Context, release images.Release, platform, dir string) (string, error) {
	system, architecture, _ := strings.Cut(platform, "/")
	name := plugin + "-" + system + "-" + architecture
	if system == "windows" {
		name += ".exe"
	}
	path, err := filepath.Abs(filepath.Join(dir, name))
	if err != nil {
		return "", err
	}
	link := fmt.Sprintf("-s -w -X 'main.version=%s' -X 'main.commit=%s'", release.Version, release.Commit)
	command := exec.CommandContext(ctx, "go", "build", "-C", filepath.Join(c.root, plugin), "-buildvcs=false", "-ldflags="+link, "-o", path, ".")
	command.Env = append(os.Environ(), images.BuildEnvironment(system, architecture)...)
	if _, err := outputOf(command); err != nil {
		return "", fmt.Errorf("compile the plugin for %s: %w", platform, err)
	}
	return path, nil
}
