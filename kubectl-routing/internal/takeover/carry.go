package takeover

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

func comparisonOf(ours *unstructured.Unstructured) comparison {
	return comparison{ours.GetKind(), ours.GetName()}
}

// differences returns what the apply of one object would take from the cluster. Writing a site and checking
// one both start from it, so a patch that does not have its effect is reported.
func (c *checker) differences(ctx context.Context, ours *unstructured.Unstructured) []difference {
	live := c.liveOf(ctx, ours)
	if live["metadata"] == nil {
		return nil
	}
	live = (&unstructured.Unstructured{Object: live}).DeepCopy().Object
	if live["aggregationRule"] != nil {
		delete(live, "rules") // kube-controller-manager writes them
	}
	if p, isController := c.pairOf(ours); isController {
		p.dropSettings(live)
	}
	return comparisonOf(ours).objects(nil, live, ours.Object)
}

func (c *checker) pairOf(object *unstructured.Unstructured) (pair, bool) {
	at := slices.IndexFunc(c.pairs, func(p pair) bool { return p.live != nil && p.deployment == object.GetName() })
	if at < 0 || object.GetKind() != "Deployment" {
		return pair{}, false
	}
	return c.pairs[at], true
}

// dropSettings removes the variables that are compared by value, and that the site keeps in its ConfigMap.
func (p pair) dropSettings(deployment fields) {
	manager := managerIn(deployment)
	env, _ := manager["env"].([]any)
	manager["env"] = slices.DeleteFunc(env, func(item any) bool {
		entry, _ := item.(fields)
		name, _ := entry["name"].(string)
		ours := entryOf(managerOf(p.ours), name)
		return !slices.Contains(p.Unknown, name) || ours != nil && ours.ValueFrom != nil && ours.ValueFrom.ConfigMapKeyRef != nil
	})
	sources, _ := manager["envFrom"].([]any)
	manager["envFrom"] = slices.DeleteFunc(sources, func(item any) bool {
		source, _ := item.(fields)
		return source["configMapRef"] != nil
	})
}

func (c *checker) checkDifferences(ctx context.Context, ours *unstructured.Unstructured) {
	for _, d := range c.differences(ctx, ours) {
		switch known := comparisonOf(ours); {
		case known.matches(replaced, d):
			add(&c.Notes, Finding{Object: describe(ours), Reason: "Replaced", Message: d.String()})
		case known.isWiring(d):
			c.lose(describe(ours), d.String(), "Patch it into the site if our objects work with it.")
		default:
			c.lose(describe(ours), d.String(), "Patch it into the site, as --overwrite does.")
		}
	}
}

// lose reports something that the cluster has and the site lacks.
func (c *checker) lose(object, message, fix string) {
	if c.acceptLosses {
		add(&c.Notes, Finding{Object: object, Reason: "NotCarried", Message: message})
		return
	}
	add(&c.Problems, Finding{object, "NotCarried", message, fix + " To do without it, use --accept-losses."})
}

// carry returns the patches that keep a live object's own values, and raise a controller's memory to what it needs.
func (c *checker) carry(ctx context.Context, ours *unstructured.Unstructured) ([]types.Patch, error) {
	kept := slices.DeleteFunc(c.differences(ctx, ours), func(d difference) bool {
		return comparisonOf(ours).matches(replaced, d) || comparisonOf(ours).isWiring(d)
	})
	var paths []string
	for _, d := range kept {
		paths = append(paths, d.path.String())
	}
	if len(paths) > 0 {
		add(&c.Notes, Finding{Object: describe(ours), Reason: "Carried", Message: "the site keeps " + strings.Join(slices.Compact(paths), ", ")})
	}
	if p, isController := c.pairOf(ours); isController {
		kept = append(kept, c.memoryFor(ctx, p)...)
	}
	return patchesFor(ours, kept)
}

// patchesFor appends to a list where it can. A copy of the whole list would hide what a later release adds to it.
func patchesFor(ours *unstructured.Unstructured, kept []difference) ([]types.Patch, error) {
	var appends []fields
	merge := fields{}
	for _, d := range kept {
		if d.isItem {
			appends = append(appends, fields{"op": "add", "path": d.path.pointer() + "/-", "value": d.live})
		} else {
			d.path.set(merge, d.live)
		}
	}
	var patches []types.Patch
	if len(appends) > 0 {
		text, err := marshal(appends)
		if err != nil {
			return nil, err
		}
		target := resid.ResId{Gvk: resid.Gvk{Kind: ours.GetKind()}, Name: ours.GetName(), Namespace: ours.GetNamespace()}
		patches = append(patches, types.Patch{Patch: text, Target: &types.Selector{ResId: target}})
	}
	if len(merge) > 0 {
		patch := unstructured.Unstructured{Object: merge}
		patch.SetGroupVersionKind(ours.GroupVersionKind())
		patch.SetName(ours.GetName())
		patch.SetNamespace(ours.GetNamespace())
		text, err := marshal(patch.Object)
		if err != nil {
			return nil, err
		}
		patches = append(patches, types.Patch{Patch: text})
	}
	return patches, nil
}

// pointer is the path in a JSON patch.
func (p fieldPath) pointer() (text string) {
	for _, s := range p {
		if s.mergeKey != "" {
			text += fmt.Sprint("/", s.index)
		} else {
			text += "/" + s.field
		}
	}
	return text
}

// set writes a value into a strategic merge patch, in which nil removes the field.
func (p fieldPath) set(patch fields, value any) {
	if len(p) == 0 {
		item, _ := value.(fields)
		maps.Copy(patch, item)
		return
	}
	field := p[0].field
	switch {
	case len(p) == 1:
		patch[field] = value
	case p[1].mergeKey == "":
		child, found := patch[field].(fields)
		if !found {
			child = fields{}
			patch[field] = child
		}
		p[1:].set(child, value)
	default:
		items, _ := patch[field].([]fields)
		at := slices.IndexFunc(items, func(item fields) bool { return item[p[1].mergeKey] == p[1].value })
		if at < 0 {
			at, items = len(items), append(items, fields{p[1].mergeKey: p[1].value})
			patch[field] = items
		}
		p[2:].set(items[at], value)
	}
}
