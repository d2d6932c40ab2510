package childset

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"regexp"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The longest name that works for every kind: a StatefulSet's name and an 11-character revision
// suffix must fit in a label value.
const (
	maxHashedNameLength = 52
	hashLength          = 8
)

var notInDNSLabel = regexp.MustCompile(`[^a-z0-9-]`)

// hashedName is stored in clusters, so its result can never change.
func hashedName(name, salt string) string {
	sum := sha256.Sum256([]byte(salt + "/" + name))
	stem := notInDNSLabel.ReplaceAllString(strings.ToLower(name), "-")
	if stem == "" || stem[0] < 'a' {
		stem = "x" + stem // a Service's name starts with a letter
	}
	stem = strings.TrimRight(stem[:min(len(stem), maxHashedNameLength-hashLength-1)], "-")
	return stem + "-" + hex.EncodeToString(sum[:])[:hashLength]
}

// FallbackName is the name that a child gets if its preferred name is invalid or taken.
func (s *Set[T]) FallbackName(owner client.Object, preferred string) string {
	return hashedName(preferred, path.Join(s.label, owner.GetName(), s.Name))
}
