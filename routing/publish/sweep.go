package publish

import (
	"context"
	"errors"
)

// Sweep deletes what deleted owners have left in other namespaces. A running manager does that by itself,
// so it is only for a program that starts the publisher and not the manager, such as a dry run.
func (p *Publisher) Sweep(ctx context.Context) error {
	var errs []error
	for _, watched := range p.sources {
		if set, ok := watched.(interface{ Sweep(context.Context) error }); ok {
			errs = append(errs, set.Sweep(ctx))
		}
	}
	return errors.Join(errs...)
}
