package docs_test

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const onGitHub = "https://github.com/kubeflowrouting/kubeflow-routing/blob/main/"

var (
	// An inline link, or the definition of a reference link.
	markdownLink = regexp.MustCompile(`(?m)\]\(([^)\s]*)[^)]*\)|^\[[^\]]+\]: +(\S+)`)
	pageInCode   = regexp.MustCompile(`(?:[\s"]|` + regexp.QuoteMeta(onGitHub) + `|\.\./)(docs/[\w/-]+\.md(?:#[\w-]+)?)`)
)

// targets returns where the page's links into the checkout lead, as paths from its top.
func (p page) targets() (targets []string) {
	for _, found := range markdownLink.FindAllStringSubmatch(codeSpan.ReplaceAllString(strings.Join(p.prose, "\n"), ""), -1) {
		switch link := found[1] + found[2]; {
		case strings.HasPrefix(link, onGitHub):
			targets = append(targets, strings.TrimPrefix(link, onGitHub))
		case strings.Contains(link, "://"):
		case strings.HasPrefix(link, "#"):
			targets = append(targets, p.path+link)
		default:
			targets = append(targets, path.Join(path.Dir(p.path), link))
		}
	}
	return targets
}

func checkTarget(t *testing.T, target string) error {
	file, anchor, hasAnchor := strings.Cut(target, "#")
	switch {
	case strings.HasPrefix(file, "..") || !exists(file):
		return fmt.Errorf("there is no %s", file)
	case hasAnchor && (path.Ext(file) != ".md" || !slices.Contains(readPage(t, file).anchors(), anchor)):
		return fmt.Errorf("%s has no heading #%s", file, anchor)
	}
	return nil
}

func TestEveryRelativeLinkLeadsSomewhere(t *testing.T) {
	for _, p := range allPages(t) {
		for _, target := range p.targets() {
			if err := checkTarget(t, target); err != nil {
				t.Errorf("%s: %v", p.path, err)
			}
		}
	}
}

func TestEveryPageThatCodeOrManifestsNameExists(t *testing.T) {
	named := map[string]string{}
	for _, file := range filesEndingIn(t, ".go", ".yaml", ".json", ".sh", ".mk") {
		if file == "e2e/library/released_test.go" {
			continue // it reads the pages of the last release
		}
		for _, found := range pageInCode.FindAllStringSubmatch(read(t, file), -1) {
			named[found[1]] = file
		}
	}
	for target, file := range named {
		if err := checkTarget(t, target); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestTheIndexListsEveryPageAndEachGuideHasAnExample(t *testing.T) {
	listed := readPage(t, "docs/README.md").targets()
	for _, p := range allPages(t) {
		if path.Dir(path.Dir(p.path)) == "docs" && !slices.Contains(listed, p.path) {
			t.Errorf("the index lacks %s", p.path)
		}
		if path.Dir(p.path) == "docs/guides" && len(p.blocks) == 0 {
			t.Errorf("%s has no example", p.path)
		}
	}
}

func TestTheLinkCheckCanFail(t *testing.T) {
	for text, wantBroken := range map[string]bool{
		"[a](../README.md#limits)":           false,
		"[a](#terms)":                        false,
		"[a](https://example.test/absent)":   false,
		"`[a](absent.md)`":                   false,
		"[a](absent.md)":                     true,
		"[a](../README.md#absent)":           true,
		"[a](#absent)":                       true,
		"[a](../LICENSE#terms)":              true,
		"[a](../..)":                         true,
		"[a]: absent.md":                     true,
		"[`a`](" + onGitHub + "absent.md#a)": true,
	} {
		broken := slices.ContainsFunc(parsePage("docs/README.md", text).targets(), func(target string) bool { return checkTarget(t, target) != nil })
		if broken != wantBroken {
			t.Errorf("%s counts as broken: %v", text, broken)
		}
	}
}
