//go:build node && !unit

package kubelet_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const (
	pauseImage   = "example.test/pause:1"
	busyboxImage = "example.test/busybox:1"
	// These two have the names in the sample WorkspaceKinds, and run as their user.
	jupyterImage    = "example.com/notebook-servers/jupyterlab:1"
	codeServerImage = "example.com/notebook-servers/code-server:1"
	// Busybox's web server stands in for these two, which Debian and conda-forge do not have.
	rstudioImage     = "example.com/notebook-servers/rstudio:1"
	fileBrowserImage = "filebrowser/filebrowser:v2.32.0"
	// The default of TENSORBOARD_IMAGE. Like that image, it runs as root.
	tensorBoardImage = "tensorflow/tensorflow:2.5.1"
	// missingImage names a closed port.
	missingImage = "127.0.0.1:5000/none:1"
)

// makeLayers gets the folders of Debian's packages, of Python's environment and of code-server's.
// An environment keeps its path, which its programs name.
const makeLayers = `
mkdir -p images/base && cd images/base
mkdir -p bin etc home/jovyan tmp lib64 lib/x86_64-linux-gnu usr/local/bin
cp "$1/bin/busybox" bin/
for applet in $(bin/busybox --list); do [ -e "bin/$applet" ] || ln -s busybox "bin/$applet"; done
for library in c.so.6 m.so.6 dl.so.2 rt.so.1 util.so.1 pthread.so.0 resolv.so.2; do cp "/lib/x86_64-linux-gnu/lib$library" lib/x86_64-linux-gnu/; done
cp /lib64/ld-linux-x86-64.so.2 lib64/
printf 'root:x:0:0::/:/bin/sh\njovyan:x:1000:100::/home/jovyan:/bin/sh\n' >etc/passwd
ln -s "$2/bin/tensorboard" usr/local/bin/
chmod -R a+rX . && chmod 1777 tmp && chown 1000:100 home/jovyan
tar -cf ../base.tar *
tar -cf ../python.tar "$2"/bin/python* "$2"/bin/jupyter* "$2/bin/tensorboard" "$2/lib" "$2/share/jupyter" "$2/etc/jupyter"
tar -cf ../code-server.tar "$3/bin/node" "$3/lib" "$3/share/code-server"
`

type image struct {
	name, user, script string
	layers             []string
}

func images(codeServer string) []image {
	const jovyan = "1000:100"
	return []image{
		{pauseImage, "65535", "trap exit TERM INT; sleep 2147483647 & wait", nil},
		{busyboxImage, jovyan, `eval "$SCRIPT"`, nil},
		{rstudioImage, jovyan, "trap exit TERM; httpd -f -p 8888 -h /etc & wait", nil},
		{fileBrowserImage, "", `trap exit TERM; httpd -f -p "$FB_PORT" -h "$FB_ROOT" & wait`, nil},
		{tensorBoardImage, "", "", []string{"python.tar"}},
		{jupyterImage, jovyan, `exec jupyter-lab --no-browser --ip=0.0.0.0 --ServerApp.base_url="$NB_PREFIX" --ServerApp.root_dir=/home/jovyan --IdentityProvider.token=`, []string{"python.tar"}},
		{codeServerImage, jovyan, "exec node " + codeServer + "/share/code-server/out/node/entry.js --auth=none --bind-addr=0.0.0.0:8888 --disable-telemetry --disable-update-check", []string{"code-server.tar"}},
	}
}

// loadImages loads what make images built, and the servers' images, which it puts together here.
func loadImages(ctx context.Context) error {
	python, pythonErr := filepath.EvalSymlinks(process.Root(".tools", "env"))
	codeServer, codeServerErr := filepath.EvalSymlinks(process.Root(".tools", "code-server"))
	if err := errors.Join(pythonErr, codeServerErr); err != nil {
		return err
	}
	if _, err := run(ctx, "sh", "-ec", makeLayers, "sh", process.Root(".tools", "node"), python, codeServer); err != nil {
		return err
	}
	if err := describe(images(codeServer), "PATH=/bin:"+python+"/bin:"+codeServer+"/bin"); err != nil {
		return err
	}
	_, err := run(ctx, "bash", "-ec", `set -o pipefail
(cd images && tar -c *.json *.tar) | ctr --namespace=k8s.io images import -
rm -r images
for archive in "$0"/*.tar; do ctr --namespace=k8s.io images import "$archive"; done`, process.Root(".tools", "node-images"))
	return err
}

// describe writes what docker save puts beside the layers. The library would compress them first.
func describe(images []image, path string) error {
	type entry struct {
		Config           string
		RepoTags, Layers []string
	}
	var manifest []entry
	files, digests := map[string]string{}, map[string]v1.Hash{}
	for i, image := range images {
		listed := entry{Config: fmt.Sprintf("%d.json", i), RepoTags: []string{image.name}, Layers: append([]string{"base.tar"}, image.layers...)}
		config := v1.ConfigFile{OS: "linux", Architecture: "amd64", RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{
			User: image.user, Env: []string{path}, Entrypoint: []string{"sh", "-c", image.script},
		}}
		for _, layer := range listed.Layers {
			if _, known := digests[layer]; !known {
				digest, err := digestOf(filepath.Join(dir, "images", layer))
				if err != nil {
					return err
				}
				digests[layer] = digest
			}
			config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, digests[layer])
		}
		text, err := json.Marshal(config)
		if err != nil {
			return err
		}
		manifest, files["images/"+listed.Config] = append(manifest, listed), string(text)
	}
	text, err := json.Marshal(manifest)
	files["images/manifest.json"] = string(text)
	return errors.Join(err, writeFiles(files))
}

func digestOf(path string) (v1.Hash, error) {
	file, err := os.Open(path)
	if err != nil {
		return v1.Hash{}, err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return v1.Hash{Algorithm: "sha256", Hex: fmt.Sprintf("%x", sum.Sum(nil))}, err
}
