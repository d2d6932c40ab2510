// Package docs_test checks the Markdown files against each other and against the code.
package docs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

var (
	codeSpan     = regexp.MustCompile("`([^`]+)`")
	headingLine  = regexp.MustCompile(`^#+ +(.*)`)
	notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)
)

// page is a Markdown file, split into its fenced blocks and the rest.
type page struct {
	// path starts at the top of the checkout.
	path   string
	prose  []string
	blocks []block
}

type block struct {
	language string
	lines    []string
}

func (b block) text() string { return strings.Join(b.lines, "\n") + "\n" }

func parsePage(path, text string) page {
	p := page{path: path}
	var open *block
	var indent string
	for line := range strings.SplitSeq(text, "\n") {
		before, language, found := strings.Cut(line, "```")
		isFence := found && strings.TrimSpace(before) == ""
		switch {
		case isFence && open == nil:
			open, indent = &block{language: language}, before
		case isFence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.lines = append(open.lines, strings.TrimPrefix(line, indent))
		default:
			p.prose = append(p.prose, line)
		}
	}
	return p
}

// anchors returns those that GitHub gives the headings. A repeated heading's numbered anchor is left out, as too brittle.
func (p page) anchors() (anchors []string) {
	for _, line := range p.prose {
		if heading := headingLine.FindStringSubmatch(line); heading != nil {
			anchors = append(anchors, strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
		}
	}
	return anchors
}

// row is the body row of a table.
type row struct {
	// heading is the last one above the table.
	heading string
	cells   []string
}

// rows returns the rows of every table whose first column has the title.
func (p page) rows(title string) (rows []row) {
	var heading, current string
	for i, line := range p.prose {
		cells := strings.Split(strings.Trim(line, "|"), "|")
		switch found := headingLine.FindStringSubmatch(line); {
		case found != nil:
			heading = found[1]
		case !strings.HasPrefix(line, "|"), strings.HasPrefix(line, "|---"):
		case i == 0 || !strings.HasPrefix(p.prose[i-1], "|"):
			current = strings.TrimSpace(cells[0])
		case current == title:
			rows = append(rows, row{heading, cells})
		}
	}
	return rows
}

func codeSpans(text string) (spans []string) {
	for _, span := range codeSpan.FindAllStringSubmatch(text, -1) {
		spans = append(spans, span[1])
	}
	return spans
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	return parsePage(path, read(t, path))
}

func allPages(t *testing.T) (pages []page) {
	t.Helper()
	for _, path := range filesEndingIn(t, ".md") {
		pages = append(pages, readPage(t, path))
	}
	return pages
}

// filesEndingIn leaves out hidden folders and what was built.
func filesEndingIn(t *testing.T, suffixes ...string) (paths []string) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(process.Root()), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (path == "bin" || path == "dist" || path != "." && strings.HasPrefix(entry.Name(), ".")):
			return filepath.SkipDir
		case !entry.IsDir() && slices.Contains(suffixes, filepath.Ext(path)):
			paths = append(paths, path)
		}
		return nil
	}))
	if len(paths) == 0 {
		t.Fatalf("%s has no %s files", process.Root(), suffixes)
	}
	return paths
}

func exists(path ...string) bool {
	_, err := os.Stat(process.Root(path...))
	return err == nil
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(process.Root(path))
	must(t, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
