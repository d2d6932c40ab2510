package authz

import "slices"

// ternary is a truth value: yes, no, or maybe with the attributes that it depends on.
type ternary struct {
	possible  bool
	dependsOn []string
}

var yes, no = ternary{possible: true}, ternary{}

func maybe(attribute string) ternary { return ternary{true, []string{attribute}} }

func (t ternary) isYes() bool { return t.possible && len(t.dependsOn) == 0 }

func (t ternary) not() ternary {
	if len(t.dependsOn) > 0 {
		return t
	}
	return ternary{possible: !t.possible}
}

func (t ternary) and(other ternary) ternary {
	if !t.possible || !other.possible {
		return no
	}
	return ternary{true, slices.Concat(t.dependsOn, other.dependsOn)}
}

func (t ternary) or(other ternary) ternary { return t.not().and(other.not()).not() }

func anyOf[T any](items []T, holds func(T) ternary) ternary {
	result := no
	for _, item := range items {
		result = result.or(holds(item))
	}
	return result
}

func allOf[T any](items []T, holds func(T) ternary) ternary {
	return anyOf(items, func(item T) ternary { return holds(item).not() }).not()
}
