package authorino

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/hostname"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

const (
	retryAnnotation                = "routing.kubeflow.org/retried-at"
	firstRetryDelay, maxRetryDelay = time.Second, 5 * time.Minute
)

// withReceipt adds a host that no route has, once the AuthConfig's labels have changed. The status has no
// observedGeneration, and stays Ready when no Authorino selects the object any more. So only this host in
// hostsReady shows that an Authorino has taken it with these labels.
func withReceipt(hosts []string, existing *unstructured.Unstructured, wanted labels.Set) []string {
	suffix := "." + string(existing.GetUID()) + ".invalid"
	relabelled := existing.DeepCopy()
	routing.CopyMetadata(&metav1.ObjectMeta{Labels: wanted}, relabelled)
	hasReceipt := slices.ContainsFunc(untyped.Field[[]any](existing.Object, "spec", "hosts"), func(host any) bool {
		return strings.HasSuffix(untyped.Field[string](host), suffix)
	})
	if !hasReceipt && maps.Equal(relabelled.GetLabels(), existing.GetLabels()) {
		return hosts
	}
	sum := sha256.Sum256([]byte(wanted.String()))
	return append(slices.Clip(hosts), fmt.Sprintf("labels-%x%s", sum[:4], suffix))
}

// claimHosts has Authorino look again at an AuthConfig whose hosts were taken, which it does only after an
// edit. Nothing is written while the holder is in sight. One edit may not do, since the status can lag behind it.
func (c call) claimHosts(ctx context.Context, configs *authConfigs, version string, config *unstructured.Unstructured) error {
	waits := untyped.Field[string](readyCondition(config), "reason") == "HostsNotLinked"
	// This comes first, so that a holder that goes right now requeues the owner.
	c.cluster.remember(c.owner, func(m *memory) { m.waitsForHosts = waits })
	retries := waits && !c.cluster.hasHolder(ctx, version, config)
	var due bool
	var wait time.Duration
	c.cluster.remember(c.owner, func(m *memory) {
		if !retries {
			m.retryDelay, m.nextRetry = 0, time.Time{}
			return
		}
		due = !time.Now().Before(m.nextRetry)
		if due {
			m.retryDelay = min(max(2*m.retryDelay, firstRetryDelay), maxRetryDelay)
			m.nextRetry = time.Now().Add(m.retryDelay)
		}
		wait = time.Until(m.nextRetry)
	})
	if retries {
		c.cluster.RequeueAfter(client.ObjectKeyFromObject(c.owner), wait)
	}
	if !due {
		return nil
	}
	_, err := configs.Update(ctx, config, func(target *unstructured.Unstructured) bool {
		target.SetAnnotations(labels.Merge(target.GetAnnotations(), labels.Set{retryAnnotation: time.Now().UTC().Format(time.RFC3339)}))
		return true
	})
	return err
}

// hasHolder reports whether Authorino serves one of the AuthConfig's hosts from another one.
func (c *cluster) hasHolder(ctx context.Context, version string, config *unstructured.Unstructured) bool {
	others, _ := c.holders[version].List(ctx, metav1.NamespaceAll) // without them, the retries go on
	for _, other := range others {
		holder, isWhole := other.(*unstructured.Unstructured)
		if !isWhole || client.ObjectKeyFromObject(holder) == client.ObjectKeyFromObject(config) {
			continue
		}
		for _, held := range hostsReady(holder) {
			if slices.ContainsFunc(untyped.Field[[]any](config.Object, "spec", "hosts"), func(host any) bool {
				return hostname.Covers(untyped.Field[string](held), untyped.Field[string](host))
			}) {
				return true
			}
		}
	}
	return false
}

// onHolderChange requeues the owners that wait for a host when an AuthConfig gives one up.
func (c *cluster) onHolderChange(before, after client.Object) {
	old, _ := before.(*unstructured.Unstructured)
	now, _ := after.(*unstructured.Unstructured)
	if old == nil || len(hostsReady(old)) == 0 || now != nil && slices.Equal(hostsReady(old), hostsReady(now)) {
		return
	}
	var waiting []client.ObjectKey
	c.Each(client.ObjectKey{}, func(record *watch.Owner, _ client.Object) {
		watch.Edit(record, c, func(m *memory) {
			if m.waitsForHosts {
				waiting = append(waiting, record.Key)
			}
		})
	})
	for _, owner := range waiting {
		c.Requeue(owner)
	}
}

// trimHolder is a cache transform that keeps only the hosts that an AuthConfig holds.
func trimHolder(object any) (any, error) {
	full, ok := object.(*unstructured.Unstructured)
	if !ok {
		return object, nil
	}
	trimmed := onlyName(full)
	trimmed.Object["status"] = map[string]any{"summary": map[string]any{"hostsReady": hostsReady(full)}}
	return trimmed, nil
}
