package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// Change is one write to the cluster's etcd.
type Change struct {
	// Key ends in the object's namespace and name.
	Key string
	// Revision is the resourceVersion of the write, and orders the changes of all kinds.
	Revision int64
	// stored is empty for a deletion.
	stored []byte
}

// Object returns what was stored, or nil for a deletion.
func (c Change) Object() (*unstructured.Unstructured, error) {
	if len(c.stored) == 0 {
		return nil, nil
	}
	object, err := decodeStored(c.stored)
	if err != nil {
		return nil, fmt.Errorf("decode %s: %w", c.Key, err)
	}
	object.SetResourceVersion(strconv.FormatInt(c.Revision, 10))
	return object, nil
}

// decodeStored reads a custom resource from JSON, and any other from protobuf.
func decodeStored(stored []byte) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if stored[0] == '{' {
		return object, object.UnmarshalJSON(stored)
	}
	typed, kind, err := clientgoscheme.Codecs.UniversalDeserializer().Decode(stored, nil, nil)
	if err != nil {
		return nil, err
	}
	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	object.SetGroupVersionKind(*kind)
	return object, err
}

// Follow hands every change from now on to handle, in order, until the cluster stops. It watches
// etcd, because the API server's watches have no order across kinds and miss changes at a restart.
func (c *Cluster) Follow(handle func(Change)) error {
	// The range holds every key with the prefix, since "0" follows "/".
	wish, err := json.Marshal(map[string]map[string][]byte{"create_request": {"key": []byte("/registry/"), "range_end": []byte("/registry0")}})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	started := make(chan struct{})
	go func() { ended <- c.watchEtcd(ctx, wish, started, handle) }()
	select {
	case err := <-ended:
		stop()
		return fmt.Errorf("watch etcd: %w", err)
	case <-started:
	}
	c.OnStop(func() error {
		defer stop()
		select {
		case err := <-ended:
			return fmt.Errorf("the watch of etcd ended early: %w", err)
		default:
			return nil
		}
	})
	return nil
}

func (c *Cluster) watchEtcd(ctx context.Context, wish []byte, started chan<- struct{}, handle func(Change)) error {
	url := c.Environment.ControlPlane.Etcd.URL.JoinPath("v3", "watch").String()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(wish))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	for replies := json.NewDecoder(response.Body); ; {
		var reply struct {
			Result struct {
				Created bool
				Events  []struct {
					KV struct {
						Key, Value []byte
						Revision   int64 `json:"mod_revision,string"`
					}
				}
			}
		}
		if err := replies.Decode(&reply); err != nil {
			return err
		}
		if reply.Result.Created {
			close(started)
		}
		for _, event := range reply.Result.Events {
			handle(Change{Key: string(event.KV.Key), Revision: event.KV.Revision, stored: event.KV.Value})
		}
	}
}
