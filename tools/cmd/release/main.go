// Command release implements make release. It writes the plugin's binaries with their archives for krew, a manifest of
// each overlay and their checksums into the folder release, which it replaces only once all are built.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/tools/images"
)

// checkout is the source that a release is built from.
type checkout struct {
	// root is the absolute path of the repository.
	root string
	// kubectl is the program that renders the overlays.
	kubectl string
	// downloads is the URL under which the release's files will be.
	downloads string
}

func main() {
	version := flag.String("version", "dev", "Version, and the images' tag.")
	commit := flag.String("commit", "", "Commit that the source is from.")
	registry := flag.String("registry", "", "Host and optional path of the images; if unset, they have the names that make images gives them.")
	platforms := flag.String("platforms", "", "Platforms of the plugin, as in linux/amd64 darwin/arm64.")
	dist := flag.String("dist", "dist", "Folder to put the folder release in.")
	root := flag.String("root", "..", "Top folder of the repository.")
	kubectl := flag.String("kubectl", "kubectl", "The kubectl whose kustomize renders the overlays.")
	downloads := flag.String("url", "", "URL of the folder from which krew downloads the archives; the repository's GitHub release if unset.")
	flag.Parse()
	release := images.Release{Version: strings.TrimSpace(*version), Commit: strings.TrimSpace(*commit)}
	absoluteRoot, err := filepath.Abs(*root)
	if err == nil {
		err = run(checkout{root: absoluteRoot, kubectl: *kubectl, downloads: strings.TrimSpace(*downloads)}, release, *registry, *platforms, *dist)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(source checkout, release images.Release, registry, platformList, dist string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	platforms, platformsErr := parsePlatforms(ctx, platformList)
	names, namesErr := source.imageNames(release, registry)
	krew, krewErr := newKrewManifest(release, source.downloads)
	if err := errors.Join(platformsErr, namesErr, krewErr); err != nil {
		return err
	}
	output, partial := filepath.Join(dist, "release"), filepath.Join(dist, "release.part")
	if err := errors.Join(os.RemoveAll(partial), os.MkdirAll(partial, 0o755)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(partial) }()

	if err := source.renderOverlays(ctx, names, partial); err != nil {
		return err
	}
	for _, platform := range platforms {
		binary, err := source.buildPlugin(ctx, release, platform, partial)
		if err != nil {
			return err
		}
		if err := krew.add(platform, binary, filepath.Join(source.root, "LICENSE")); err != nil {
			return fmt.Errorf("archive the plugin for %s: %w", platform, err)
		}
	}
	if err := krew.write(partial); err != nil {
		return err
	}
	sums, err := checksums(partial)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(partial, "checksums.txt"), []byte(sums), 0o644); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(output), os.Rename(partial, output)); err != nil {
		return err
	}
	fmt.Printf("%s has:\n%s", output, sums)
	return nil
}

// checksums lists the folder's files as sha256sum does.
func checksums(dir string) (string, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var sums strings.Builder
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), file.Name())
	}
	return sums.String(), nil
}

// outputOf returns a command's standard output, or an error with its standard error.
func outputOf(command *exec.Cmd) ([]byte, error) {
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	return out, nil
}
