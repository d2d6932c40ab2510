package probe

import (
	"errors"
	"sync"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
)

var errTooMuchOutput = errors.New("more than 1 MiB of output")

// cappedBuffer aborts the command once it has written too much. It embeds no bytes.Buffer, whose
// ReadFrom would let io.Copy go around the limit, and it locks because a stream may outlive the call.
type cappedBuffer struct {
	abort func(error)
	mutex sync.Mutex
	data  []byte
}

func (b *cappedBuffer) Write(more []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.data)+len(more) > activity.MaxReplySize {
		b.abort(errTooMuchOutput)
		return 0, errTooMuchOutput
	}
	b.data = append(b.data, more...)
	return len(more), nil
}

func (b *cappedBuffer) bytes() []byte {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.data
}
