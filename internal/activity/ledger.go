package activity

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	countsAnnotation = "notebooks.kubeflow.org/idle-counts"
	// So many fit into the 256 KiB of an object's annotations.
	maxCounts = 10_000

	leaseTimeout = 5 * time.Second
	// However many counts start over, that causes at most one write in this time.
	revocationPeriod = 10 * time.Second
)

// count is a [Proof] in seconds: the idle time, and how long before the Lease's renewal the last answer came.
type count [2]int64

// Ledger keeps the proofs of all of a scheduler's counts in one Lease, which would otherwise take a write for each
// probe. Each is filed under a hash of its record, so it proves no other. It is a runnable for the manager's leader.
type Ledger struct {
	scheduler *Scheduler
	leases    coordinationclient.LeaseInterface
	name      string
	period    time.Duration

	load sync.Once
	// found is what the last process left.
	found struct {
		renewed time.Time
		counts  map[string]count
		outages []outage
	}
	// lease is as it was last read or written, or nil after a failure.
	lease *coordinationv1.Lease
}

// NewLedger returns the ledger for a scheduler that probes at the interval. With nil leases, it proves nothing.
func NewLedger(scheduler *Scheduler, leases coordinationclient.LeaseInterface, name string, interval time.Duration) *Ledger {
	return &Ledger{scheduler: scheduler, leases: leases, name: name, period: min(max(interval, time.Second), time.Minute)}
}

// Proof returns what the last process proved for a record. readySince is when the pod last became ready.
func (l *Ledger) Proof(ctx context.Context, record string, readySince time.Time, rule Rule) Proof {
	if l.leases == nil || record == "" {
		return Proof{}
	}
	l.loadOnce(ctx)
	if l.found.outages != nil {
		return proofByOutages(record, readySince, l.found.renewed, l.found.outages, rule)
	}
	proved := l.found.counts[keyOf(record)]
	return Proof{Idle: time.Duration(proved[0]) * time.Second, At: l.found.renewed.Add(-time.Duration(proved[1]) * time.Second)}
}

func (l *Ledger) loadOnce(ctx context.Context) {
	l.load.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
		defer cancel()
		l.logFailure(ctx, l.read(ctx))
		if l.lease == nil || l.lease.Spec.RenewTime == nil {
			return
		}
		l.found.renewed = l.lease.Spec.RenewTime.Time
		// An annotation that is missing or unreadable proves nothing.
		if json.Unmarshal([]byte(l.lease.Annotations[outagesAnnotation]), &l.found.outages) != nil {
			l.found.outages = nil
		}
		if json.Unmarshal([]byte(l.lease.Annotations[countsAnnotation]), &l.found.counts) != nil {
			l.found.counts = nil
		}
	})
}

// Start renews the Lease in each period, and sooner once a count in it has started over, since the write of that
// server's record may fail. The first period lets the scheduler take over the last process's counts.
func (l *Ledger) Start(ctx context.Context) error {
	if l.leases == nil {
		return nil
	}
	l.loadOnce(ctx)
	ticker := time.NewTicker(l.period)
	defer ticker.Stop()
	revoked := l.scheduler.revoked
	var rested <-chan time.Time
	for {
		select {
		case <-ticker.C:
			l.renew(ctx)
		case <-revoked:
			l.renew(ctx)
			revoked, rested = nil, time.After(revocationPeriod)
		case <-rested:
			revoked = l.scheduler.revoked
		case <-ctx.Done():
			if len(l.scheduler.revoked) > 0 {
				l.renew(ctx)
			}
			return nil
		}
	}
}

// renew goes on through a shutdown, so that no revoked count stays behind.
func (l *Ledger) renew(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTimeout)
	defer cancel()
	l.logFailure(ctx, l.write(ctx))
}

func (l *Ledger) logFailure(ctx context.Context, err error) {
	if err != nil {
		l.lease = nil
		log.FromContext(ctx).Error(err, "Cannot keep the culler's heartbeat, so a restart starts every idle time over")
	}
}

// read leaves a Lease without a namespace if none is stored.
func (l *Ledger) read(ctx context.Context) (err error) {
	l.lease, err = l.leases.Get(ctx, l.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		l.lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: l.name}}
	} else if err != nil {
		return fmt.Errorf("read Lease %s: %w", l.name, err)
	}
	return nil
}

func (l *Ledger) write(ctx context.Context) error {
	if l.lease == nil {
		if err := l.read(ctx); err != nil {
			return err
		}
	}
	renewed := metav1.NewMicroTime(l.scheduler.Now())
	counts, err := json.Marshal(longest(l.scheduler.provedCounts()))
	if err != nil {
		return err
	}
	l.lease.Spec.RenewTime = &renewed
	metav1.SetMetaDataAnnotation(&l.lease.ObjectMeta, countsAnnotation, string(counts))
	delete(l.lease.Annotations, outagesAnnotation)
	if l.lease.Namespace == "" {
		l.lease, err = l.leases.Create(ctx, l.lease, metav1.CreateOptions{})
	} else {
		l.lease, err = l.leases.Update(ctx, l.lease, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("write Lease %s: %w", l.name, err)
	}
	return nil
}

// provedCounts leaves out the counts that the next answer will start over.
func (s *Scheduler) provedCounts() map[string]count {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	counts := make(map[string]count, len(s.servers))
	for _, followed := range s.servers {
		idle, age := followed.clock.proved(), time.Since(followed.clock.seen.mono)+followed.clock.gap
		if _, longGap := followed.rule.credit(age, 0); idle >= time.Second && !longGap {
			counts[keyOf(followed.clock.record.text)] = count{int64(idle / time.Second), int64(age / time.Second)}
		}
	}
	return counts
}

// longest drops the counts that lose least by starting over, until the rest fit.
func longest(counts map[string]count) map[string]count {
	if len(counts) > maxCounts {
		keys := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Compare(counts[b][0], counts[a][0]) })
		for _, key := range keys[maxCounts:] {
			delete(counts, key)
		}
	}
	return counts
}

func keyOf(record string) string {
	sum := sha256.Sum256([]byte(record))
	return base64.RawURLEncoding.EncodeToString(sum[:6])
}
