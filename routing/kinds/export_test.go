package kinds

// CreateFailed is what a set of children calls.
func (w *Watch) CreateFailed(err error) error { return w.kind.CreateFailed(err) }
