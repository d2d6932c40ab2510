package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// BuildRelease builds the controllers of an earlier commit from git history, and returns a folder for
// [Cluster.Checkout]. The folder is kept under .tools, so the commit must not be a branch.
func BuildRelease(ctx context.Context, commit string) (string, error) {
	release := process.Root(".tools", "release-"+commit)
	if _, err := os.Stat(release); err == nil {
		return release, nil
	}
	scratch, err := os.MkdirTemp(process.Root(".tools"), "building-")
	if err != nil {
		return "", err
	}
	run := func(dir, program string, args ...string) error {
		command := exec.CommandContext(ctx, program, args...)
		command.Dir, command.Env = dir, append(os.Environ(), "GOWORK=off")
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("build the controllers of %s (a shallow clone lacks it): %s: %w\n%s", commit, command, err, output)
		}
		return nil
	}
	archive := filepath.Join(scratch, "source.tar")
	if err = run(process.Root(), "git", "archive", "--output", archive, commit); err == nil {
		err = run(scratch, "tar", "-x", "-f", archive)
	}
	controllers, _ := filepath.Glob(filepath.Join(scratch, "*-controller"))
	for _, controller := range controllers {
		if err == nil {
			err = run(controller, "go", "build", "-buildvcs=false", "-o", filepath.Join(scratch, "bin", filepath.Base(controller)), ".")
		}
	}
	if err == nil {
		err = os.Rename(scratch, release)
	}
	return release, errors.Join(err, os.RemoveAll(scratch))
}
