package childset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// search records, once for each owner, the objects that may be its children and that the cache cannot see:
// those of an earlier controller, and those that were restored from its backup.
//
// The first search covers every owner. A reconcile starts it, so it sees all that an earlier leader wrote.
// A later one covers those in one namespace that have come since.
func (c *Children[T]) search(ctx context.Context) error {
	if c.wasSearched(c.record, c.owner) {
		return nil
	}
	if err := c.searchFirst(ctx); err != nil || c.wasSearched(c.record, c.owner) {
		return err
	}
	namespace := c.owner.GetNamespace()
	owners := map[*watch.Owner]client.Object{c.record: c.owner}
	// Version 0 is served from the API server's memory, where a selector is cheap.
	request := metav1.ListOptions{LabelSelector: OwnerKindLabel + "!=" + c.label, ResourceVersion: "0"}
	switch {
	case !c.Restores || namespace == "":
		c.edit(func(k *known) { k.searched = c.owner.GetUID() })
		return nil
	case c.NameLabel != "" && len(validation.IsValidLabelValue(c.owner.GetName())) == 0:
		// This also finds a labelled child that the cache has yet to see, and whose name no create would meet.
		request.LabelSelector = c.NameLabel + "=" + c.owner.GetName()
	default:
		owners = c.unsearched(namespace)
	}
	return c.searchFor(ctx, owners, namespace, request)
}

func (c *Children[T]) searchFirst(ctx context.Context) error {
	namespace := c.owners.Scope(c.owner.GetNamespace())
	c.scanning.Lock()
	defer c.scanning.Unlock()
	if c.scanned.Has(namespace) {
		return nil
	}
	owners, request := c.unsearched(namespace), metav1.ListOptions{LabelSelector: OwnerKindLabel + "!=" + c.label}
	for record := range owners {
		// The search skips labelled children. One may lose its label, and so leave the cache, before its owner's turn.
		cached := c.recordCached(record)
		// The cache may lag, and lack a labelled child whose generated name no create would meet.
		if c.NameLabel != "" && cached == 0 {
			request.LabelSelector = ""
		}
	}
	err := c.searchFor(ctx, owners, namespace, request)
	if err == nil {
		c.scanned.Insert(namespace)
	}
	return err
}

func (c *Children[T]) unsearched(namespace string) map[*watch.Owner]client.Object {
	owners := map[*watch.Owner]client.Object{}
	c.owners.Each(client.ObjectKey{Namespace: namespace}, func(record *watch.Owner, owner client.Object) {
		if owner != nil && !c.wasSearched(record, owner) {
			owners[record] = owner
		}
	})
	owners[c.record] = c.owner
	return owners
}

func (s *Set[T]) wasSearched(record *watch.Owner, owner client.Object) (was bool) {
	watch.Edit(record, s, func(k *known) { was = k.searched == owner.GetUID() })
	return was
}

// searchFor leaves it to List to read the few objects that may be children. Where tenants can write, it lists only metadata.
func (s *Set[T]) searchFor(ctx context.Context, owners map[*watch.Owner]client.Object, namespace string, request metav1.ListOptions) error {
	byClaim := map[string][]candidate{}
	for record := range owners {
		byClaim[record.Key.String()], byClaim[record.Key.Namespace+"/"] = nil, nil
	}
	offer := func(found client.Object, claim string) {
		if others, wanted := byClaim[claim]; wanted {
			byClaim[claim] = append(others, candidate{client.ObjectKeyFromObject(found), found.GetResourceVersion(), found.GetLabels()[s.NameLabel]})
		}
	}
	err := s.kind.EachOnServer(ctx, namespace, request, watch.Metadata, func(found client.Object) { offer(found, s.claimOf(found)) })
	for _, remote := range s.Namespaces {
		err = cmp.Or(err, s.kind.EachOnServer(ctx, remote, request, watch.Whole, func(found client.Object) {
			claim := s.claimOf(found)
			if claim == remote+"/" && s.HomeOf != nil {
				claim = s.HomeOf(found) + "/"
			}
			offer(found, claim)
		}))
	}
	if err != nil {
		return fmt.Errorf("look for each %s that lacks our label: %w", s.kind.Kind, err)
	}
	for record, owner := range owners {
		watch.Edit(record, s, func(k *known) {
			k.searched, k.ownerless = owner.GetUID(), byClaim[record.Key.Namespace+"/"]
			for _, found := range byClaim[record.Key.String()] {
				k.add(found.key, found.version)
			}
		})
	}
	return nil
}

// candidate is what a search keeps of an object.
type candidate struct {
	key                client.ObjectKey
	version, nameLabel string
}

// pickOwnerless records those of the search's objects without an owner that may be this one's. Each owner does that in
// its own reconcile, since a tenant with thousands of both would otherwise delay the search that all wait for.
func (c *Children[T]) pickOwnerless() {
	var ownerless []candidate
	c.edit(func(k *known) { ownerless, k.ownerless = k.ownerless, nil })
	for _, found := range ownerless {
		if found.nameLabel == c.owner.GetName() || c.mayBeNamedAfterOwner(found.key.Name) {
			c.edit(func(k *known) { k.add(found.key, found.version) })
		}
	}
}

func (c *Children[T]) mayBeNamedAfterOwner(name string) bool {
	// A generated or hashed name has only the start of a long one.
	const longestStem = 40
	words := "-" + strings.ReplaceAll(name, ".", "-") + "-"
	stem := "-" + strings.ReplaceAll(c.owner.GetName(), ".", "-") + "-"
	return strings.Contains(words, stem[:min(len(stem), longestStem)]) || c.IsNamedFor != nil && c.IsNamedFor(c.owner, name)
}

// AlsoIn adds a namespace in which earlier settings put children. If the cache lacks that namespace, it
// asks the API server, and finds nothing where it may not list.
func (c *Children[T]) AlsoIn(ctx context.Context, namespace string) error {
	if c.owner.GetNamespace() == "" || c.owner.GetNamespace() == namespace || slices.Contains(c.remote, namespace) {
		return nil
	}
	c.remote, c.listed = append(c.remote, namespace), nil
	if c.kind.Err(namespace) == nil {
		return nil
	}
	request := metav1.ListOptions{LabelSelector: OwnerKindLabel + "=" + c.label + "," + ownerNamespaceLabel + "=" + c.owner.GetNamespace()}
	err := c.kind.EachOnServer(ctx, namespace, request, watch.Metadata, func(found client.Object) {
		if c.hasRemoteMark(c.record.Key, found) {
			c.editChild(client.ObjectKeyFromObject(found), func(r *record) { r.version, r.rejected = found.GetResourceVersion(), false })
		}
	})
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
