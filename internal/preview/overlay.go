package preview

import (
	"context"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// overlay holds the objects that the preview has written, as JSON. A deleted one is nil.
type overlay struct {
	// prefix is the path that a proxy in front of the API server adds.
	prefix  string
	mutex   sync.Mutex
	objects map[string][]byte

	// readTimeout is how long a read may go unanswered.
	readTimeout time.Duration
	// failed ends with the first read that fails.
	failed context.Context
	fail   context.CancelCauseFunc
}

func newOverlay(prefix string) *overlay {
	o := &overlay{prefix: strings.TrimSuffix(prefix, "/"), objects: map[string][]byte{}, readTimeout: time.Minute}
	o.failed, o.fail = context.WithCancelCause(context.Background())
	return o
}

func (o *overlay) get(at address) (object []byte, written bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	object, written = o.objects[at.path()]
	return object, written
}

func (o *overlay) set(at address, object []byte) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.objects[at.path()] = object
}

// address is what the path of a request names. It is empty for discovery.
type address struct {
	// collection is the path up to the name.
	collection        string
	resource          schema.GroupResource
	name, subresource string
}

var resourcePath = regexp.MustCompile(`^(/(?:api|apis/([^/]+))/[^/]+(?:/namespaces/[^/]+)?/([^/]+))(?:/([^/]+)(?:/(.+))?)?$`)

func (o *overlay) addressOf(urlPath string) address {
	parts := resourcePath.FindStringSubmatch(strings.TrimPrefix(urlPath, o.prefix))
	if parts == nil {
		return address{}
	}
	return address{
		collection: o.prefix + parts[1], resource: schema.GroupResource{Group: parts[2], Resource: parts[3]},
		name: parts[4], subresource: parts[5],
	}
}

func (a address) path() string { return path.Join(a.collection, a.name) }

// missing returns NotFound for a nil object.
func (a address) missing(object []byte) error {
	if object == nil {
		return apierrors.NewNotFound(a.resource, a.name)
	}
	return nil
}
