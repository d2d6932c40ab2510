package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"
	"testing"
)

// goFiles parses the files whose path passes the test. The tests of the docs read source, because no module
// may import a controller's internal packages.
func goFiles(t *testing.T, wanted func(path string) bool) map[string]*ast.File {
	t.Helper()
	files := map[string]*ast.File{}
	for _, path := range filesEndingIn(t, ".go") {
		if wanted(path) {
			file, err := parser.ParseFile(token.NewFileSet(), path, read(t, path), parser.SkipObjectResolution)
			must(t, err)
			files[path] = file
		}
	}
	return files
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

func isPlugin(path string) bool { return !isTest(path) && strings.HasPrefix(path, "kubectl-routing/") }

// isController is true of the source of the controllers, with the library and what they share.
func isController(path string) bool {
	module, _, _ := strings.Cut(path, "/")
	return !isTest(path) && (module == "internal" || module == "routing" || strings.HasSuffix(module, "-controller")) &&
		!strings.HasPrefix(path, "routing/examples/") && !strings.HasPrefix(path, "routing/routingtest/")
}

// stringOf is empty unless the node is a string literal.
func stringOf(node ast.Node) string {
	if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
		text, _ := strconv.Unquote(literal.Value)
		return text
	}
	return ""
}

func stringsIn(node ast.Node) (all []string) {
	for node := range ast.Preorder(node) {
		if text := stringOf(node); text != "" {
			all = append(all, text)
		}
	}
	return all
}

func stringsInFiles(files map[string]*ast.File) (all []string) {
	for _, file := range files {
		all = append(all, stringsIn(file)...)
	}
	return all
}

// nameOf returns the last part of a name such as report.Warn.
func nameOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Ident:
		return node.Name
	case *ast.SelectorExpr:
		return node.Sel.Name
	}
	return ""
}
