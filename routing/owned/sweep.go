package owned

import (
	"context"
	"errors"
)

// Sweep deletes the children in other namespaces whose owners are gone. A running manager does that by
// itself, so it is only for a program that starts the set and not the manager, such as a dry run.
func (s *Set[T]) Sweep(ctx context.Context) error {
	var errs []error
	for s.orphans != nil && s.orphans.Len() > 0 {
		lost, _ := s.orphans.Get()
		_, err := s.collect(ctx, lost)
		errs = append(errs, err)
		s.orphans.Done(lost)
	}
	return errors.Join(errs...)
}
