package activity

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	outagesAnnotation = "notebooks.kubeflow.org/culling-outages"
	maxOutages        = 32
)

// Outage is a time in which no culler ran.
type Outage struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Heartbeat renews a Lease while a culler runs. The next culler reads it to learn how long none was running,
// which would otherwise take a write for each server. It is a runnable for the manager's leader.
type Heartbeat struct {
	leases coordinationclient.LeaseInterface
	name   string
	period time.Duration

	mutex   sync.Mutex
	outages []Outage
}

// NewHeartbeat returns a heartbeat for a culler that probes at the interval. With nil leases,
// each start counts as the end of a long outage.
func NewHeartbeat(leases coordinationclient.LeaseInterface, name string, interval time.Duration) *Heartbeat {
	return &Heartbeat{leases: leases, name: name, period: min(max(interval, time.Second), time.Minute)}
}

// Outages returns the known outages, oldest first. Until the Lease is read, all past time counts as an outage.
func (h *Heartbeat) Outages() []Outage {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.outages == nil {
		return []Outage{{End: time.Now()}}
	}
	return h.outages
}

// Start renews the Lease until ctx ends. It waits one period before the first write, so that a controller that
// crashes before its first probes does not hide the outage.
func (h *Heartbeat) Start(ctx context.Context) error {
	started := time.Now().UTC()
	h.set([]Outage{{End: started}})
	if h.leases == nil {
		return nil
	}
	var lease *coordinationv1.Lease
	var known bool
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		var err error
		if known {
			lease, err = h.renew(ctx, lease)
		} else if lease, err = h.read(ctx); err == nil {
			h.set(withOutage(lease, started))
			known = true
		}
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot keep the culler's heartbeat, so a restart starts every idle time over")
		}
	}, h.period)
	return nil
}

func (h *Heartbeat) set(outages []Outage) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.outages = outages
}

// read returns a Lease without a namespace if none is stored.
func (h *Heartbeat) read(ctx context.Context) (*coordinationv1.Lease, error) {
	lease, err := h.leases.Get(ctx, h.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: h.name}}, nil
	} else if err != nil {
		return nil, fmt.Errorf("read Lease %s: %w", h.name, err)
	}
	return lease, nil
}

// renew takes the Lease as it was last written, or nil after a failure.
func (h *Heartbeat) renew(ctx context.Context, lease *coordinationv1.Lease) (_ *coordinationv1.Lease, err error) {
	if lease == nil {
		if lease, err = h.read(ctx); err != nil {
			return nil, err
		}
	}
	outages, err := json.Marshal(h.Outages())
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, outagesAnnotation, string(outages))
	lease.Spec.RenewTime = new(metav1.NowMicro())
	if lease.Namespace == "" {
		lease, err = h.leases.Create(ctx, lease, metav1.CreateOptions{})
	} else {
		lease, err = h.leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("write Lease %s: %w", h.name, err)
	}
	return lease, nil
}

// withOutage returns the Lease's outages, and the one between its last renewal and our start.
func withOutage(lease *coordinationv1.Lease, started time.Time) []Outage {
	var outages []Outage
	if lease.Spec.RenewTime == nil || json.Unmarshal([]byte(lease.Annotations[outagesAnnotation]), &outages) != nil {
		return []Outage{{End: started}}
	}
	// When the list is full, drop the shortest outage, so that many quick restarts cannot push out a long one. If
	// all are long, drop the oldest.
	if len(outages) >= maxOutages {
		dropped := slices.MinFunc(outages, func(a, b Outage) int { return cmp.Compare(a.End.Sub(a.Start), b.End.Sub(b.Start)) })
		if dropped.End.Sub(dropped.Start) > restartTime {
			dropped = outages[0]
		}
		outages = slices.DeleteFunc(outages, func(outage Outage) bool { return outage == dropped })
	}
	return append(outages, Outage{Start: earliest(lease.Spec.RenewTime.UTC(), started), End: started})
}
