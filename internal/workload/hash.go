package workload

import (
	"crypto/sha256"
	"encoding/hex"
)

// hashFormat must change with anything that changes the hash of the same value. Under the
// same format, a new hash counts as an edit by the owner, and restarts every pod.
const hashFormat = "v1:"

func hashOf(canonical jsonText) string {
	sum := sha256.Sum256([]byte(canonical))
	return hashFormat + hex.EncodeToString(sum[:12])
}

// contains reports whether live has everything in wanted, with list items in the same order. Both are canonical.
// apimachinery's DeepDerivative will not do: it takes a defaulted number for a difference.
func contains(live, wanted jsonText) bool {
	switch {
	case wanted == null || wanted == live:
		return true
	case wanted[0] == '{':
		rest := live.inside('{')
		for key, member := range wanted.members() {
			if !contains(rest.skipTo(key), member) {
				return false
			}
		}
		return true
	case wanted[0] == '[':
		rest := live.inside('[')
		for item := range wanted.items() {
			if !rest.skipPastItemWith(item) {
				return false
			}
		}
		return true
	}
	return false
}

// skipTo cuts members off the inside of an object up to the one with the key, and returns its value or null.
func (t *jsonText) skipTo(key jsonText) jsonText {
	for *t != "" {
		found := t.next()
		member := t.next()
		if found == key {
			return member
		}
	}
	return null
}

// skipPastItemWith cuts items off the inside of a list, and reports whether it met one that contains wanted.
func (t *jsonText) skipPastItemWith(wanted jsonText) bool {
	for *t != "" {
		if contains(t.next(), wanted) {
			return true
		}
	}
	return false
}
