package routemodel

import "testing"

// Coverage counts answers by kind, since requests that all get the same kind would show little.
type Coverage struct{ redirected, forwarded, notFound int }

// Add counts one answer.
func (c *Coverage) Add(answer Answer) {
	switch {
	case answer.Redirect != "":
		c.redirected++
	case answer.Backend != "":
		c.forwarded++
	default:
		c.notFound++
	}
}

// Check fails the test unless there were at least so many of each kind.
func (c *Coverage) Check(t testing.TB, least int) {
	t.Helper()
	t.Logf("%d requests were redirected, %d forwarded and %d not found", c.redirected, c.forwarded, c.notFound)
	if min(c.redirected, c.forwarded, c.notFound) < least {
		t.Errorf("there should be at least %d of each", least)
	}
}
