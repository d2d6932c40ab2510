package node

import (
	"context"
	"net/http"
	"strings"
	"testing/fstest"
)

var sampleFiles = fstest.MapFS{
	"README.txt":       {Data: []byte("A plain file server stands in for File Browser, and these files for a volume.\n")},
	"data/samples.csv": {Data: []byte("x,y\n1,2\n2,4\n")},
}

// FileServer lists a few sample files. Like File Browser, it answers with or without FB_BASEURL in
// front of the path.
func FileServer(ctx context.Context, pod *Pod) (func(), error) {
	files := http.FileServerFS(sampleFiles)
	base := strings.TrimSuffix(pod.Env("FB_BASEURL"), "/")
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, base+"/") {
			http.StripPrefix(base, files).ServeHTTP(w, r)
			return
		}
		files.ServeHTTP(w, r)
	})
	return Serve(func(*Pod, int32) http.Handler { return handler })(ctx, pod)
}
