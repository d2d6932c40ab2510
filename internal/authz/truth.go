package authz

import "slices"

// truth is yes, no, or maybe with the attributes that it depends on.
type truth struct {
	possible  bool
	dependsOn []string
}

var yes, no = truth{possible: true}, truth{}

func maybe(attribute string) truth { return truth{true, []string{attribute}} }

func (t truth) isYes() bool { return t.possible && len(t.dependsOn) == 0 }

func (t truth) not() truth {
	if len(t.dependsOn) > 0 {
		return t
	}
	return truth{possible: !t.possible}
}

func (t truth) and(other truth) truth {
	if !t.possible || !other.possible {
		return no
	}
	return truth{true, slices.Concat(t.dependsOn, other.dependsOn)}
}

func (t truth) or(other truth) truth { return t.not().and(other.not()).not() }

func anyOf[T any](items []T, holds func(T) truth) truth {
	result := no
	for _, item := range items {
		result = result.or(holds(item))
	}
	return result
}

func allOf[T any](items []T, holds func(T) truth) truth {
	return anyOf(items, func(item T) truth { return holds(item).not() }).not()
}
