package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const controllerGroup = "kubeflow-routing:controllers"

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
  - {level: Metadata, userGroups: ["` + controllerGroup + `", "system:serviceaccounts"]}
`

// Request is one request of a controller, as the API server recorded it.
type Request struct {
	Verb, RequestURI string
	User             struct{ Username string }
	ObjectRef        struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus   struct{ Code int }
	Annotations      map[string]string
	// StageTimestamp is when the answer was complete.
	StageTimestamp time.Time
}

// IsWrite is true whether or not the write succeeded or changed anything. A dry run is no write.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb) && !strings.Contains(r.RequestURI, "dryRun=All")
}

func (r Request) String() string {
	return fmt.Sprintf("%s %s %s: %d", r.Verb, filepath.Join(r.ObjectRef.Resource, r.ObjectRef.Subresource), r.ObjectRef.Name, r.ResponseStatus.Code)
}

type auditLog struct {
	path     string
	mutex    sync.Mutex
	offset   int64
	requests []Request
}

func (a *auditLog) configure(dir string, server *envtest.Arguments) error {
	a.path = filepath.Join(dir, "audit.log")
	policy := filepath.Join(dir, "audit-policy.yaml")
	server.Set("audit-log-path", a.path).Set("audit-policy-file", policy).Set("audit-log-maxsize", "10000")
	return os.WriteFile(policy, []byte(auditPolicy), 0o600)
}

// Requests returns every finished request of the controllers so far, oldest first.
func (c *Cluster) Requests() ([]Request, error) {
	a := &c.audit
	a.mutex.Lock()
	defer a.mutex.Unlock()
	file, err := os.Open(a.path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(a.offset, io.SeekStart); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) {
		var request Request
		if err := json.Unmarshal(line, &request); err != nil {
			return nil, fmt.Errorf("read the audit log: %w", err)
		}
		a.requests, a.offset = append(a.requests, request), a.offset+int64(len(line))
	}
	return slices.Clip(a.requests), nil
}
