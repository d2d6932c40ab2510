package takeover

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// source is a checkout of this project, or a git URL with a ref.
type source string

func (s source) isRemote() bool {
	return strings.Contains(string(s), "://") || strings.HasPrefix(string(s), "git@")
}

func (s source) validate() error {
	if !s.isRemote() {
		if _, err := os.Stat(filepath.Join(string(s), "config", "overlays")); err != nil {
			return fmt.Errorf("--source is %q, and must be a checkout of kubeflow-routing or its git URL: %w", s, err)
		}
		return nil
	}
	_, query, _ := strings.Cut(string(s), "?")
	if values, err := url.ParseQuery(query); err != nil || values.Get("ref") == "" {
		return errors.New("--source must end with the ref parameter, as in ?ref=v0.1.0, or each sync would take the newest manifests")
	}
	return nil
}

// config names a folder under config/ as a kustomization in dir has to. With no dir, it is for this process.
func (s source) config(dir string, folder ...string) (string, error) {
	inside := path.Join("config", path.Join(folder...))
	if s.isRemote() {
		repository, query, _ := strings.Cut(string(s), "?")
		return strings.TrimRight(repository, "/") + "//" + inside + "?" + query, nil
	}
	local := filepath.Join(string(s), inside)
	if dir == "" {
		return local, nil
	}
	return relative(dir, local)
}

// relative is for kustomize, which takes no absolute path, and follows links before it goes up.
func relative(from, to string) (string, error) {
	from, errFrom := filepath.Abs(from)
	from, errLinks := filepath.EvalSymlinks(from)
	to, errTo := filepath.Abs(to)
	way, err := filepath.Rel(from, to)
	return filepath.ToSlash(way), errors.Join(errFrom, errLinks, errTo, err)
}
