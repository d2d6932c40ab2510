// Package lists reads a setting that is a list.
package lists

import "strings"

// Split takes comma-separated items, and drops empty ones and the spaces around the rest.
func Split(text string) ([]string, error) {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}
