package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/tools/images"
)

const homepage = "https://github.com/kubeflowrouting/kubeflow-routing"

var semanticVersion = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

// krewManifest is the file from which krew installs the plugin.
type krewManifest struct {
	downloads string
	text      strings.Builder
}

func newKrewManifest(release images.Release, downloads string) (*krewManifest, error) {
	m := &krewManifest{downloads: strings.TrimSuffix(cmp.Or(downloads, homepage+"/releases/download/"+release.Version), "/")}
	if parsed, err := url.Parse(m.downloads); err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, fmt.Errorf("RELEASE_URL is %q: it takes the URL of a folder, such as https://files.example/v0.2.0", downloads)
	}
	version := release.Version
	if !semanticVersion.MatchString(version) {
		version = "v0.0.0" // krew takes no other form
	}
	fmt.Fprintf(&m.text, `apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: routing
spec:
  version: %s
  homepage: %s
  shortDescription: Explain why a Kubeflow server does not answer
  description: |
    Follows a request from the gateway to a Kubeflow server's pod, checks a site's
    health, and prepares a takeover of Kubeflow's controllers. It only reads the cluster.
  platforms:
`, version, homepage)
	return m, nil
}

// add writes the platform's archive beside its binary.
func (m *krewManifest) add(platform, binary, license string) error {
	stem, isWindows := strings.CutSuffix(binary, ".exe")
	program := plugin
	if isWindows {
		program += ".exe"
	}
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressed)
	if err := errors.Join(addFile(files, binary, program, 0o755), addFile(files, license, "LICENSE", 0o644), files.Close(), compressed.Close()); err != nil {
		return err
	}
	system, architecture, _ := strings.Cut(platform, "/")
	fmt.Fprintf(&m.text, `    - selector:
        matchLabels: {os: %q, arch: %q}
      uri: %q
      sha256: "%x"
      bin: %s
`, system, architecture, m.downloads+"/"+filepath.Base(stem)+".tar.gz", sha256.Sum256(archive.Bytes()), program)
	return os.WriteFile(stem+".tar.gz", archive.Bytes(), 0o644)
}

// addFile records no time or owner, so that the same source gives the same archive.
func addFile(files *tar.Writer, path, name string, mode int64) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := files.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err = files.Write(content)
	return err
}

func (m *krewManifest) write(dir string) error {
	return os.WriteFile(filepath.Join(dir, "krew.yaml"), []byte(m.text.String()), 0o644)
}
