package routing_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Each name is something that an importer has to read past, and may come to rely on.
const maxExportedNames = 224

func TestTheLibraryExportsFewNames(t *testing.T) {
	byPackage := map[string][]string{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{"internal", "examples", "testdata"}, entry.Name()):
			return filepath.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			byPackage[file.Name.Name] = append(byPackage[file.Name.Name], exportedNames(file)...)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"BuildHTTPRoute", "Route", "Route.Check", "Route.Rules"} {
		if !slices.Contains(byPackage["routing"], name) {
			t.Errorf("the count misses %s", name)
		}
	}
	// This is an alias, whose members the parser cannot see.
	byPackage["kinds"] = append(byPackage["kinds"], "UnavailableError.Kind", "UnavailableError.Error")
	var total int
	for name, names := range byPackage {
		total += len(names)
		t.Logf("%s exports %d: %s", name, len(names), strings.Join(names, " "))
	}
	if total > maxExportedNames {
		t.Errorf("the library exports %d names, counting methods and fields; the limit is %d", total, maxExportedNames)
	}
}

// exportedNames spells a method or a field as "Type.Name".
func exportedNames(file *ast.File) (names []string) {
	ast.FileExports(file)
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil {
				names = append(names, node.Name.Name)
			} else if receiver := typeName(node.Recv.List[0].Type); token.IsExported(receiver) {
				names = append(names, receiver+"."+node.Name.Name)
			}
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names = append(names, name.Name)
			}
		case *ast.TypeSpec:
			names = append(names, node.Name.Name)
			for _, member := range membersOf(node.Type) {
				names = append(names, node.Name.Name+"."+member)
			}
		default:
			return true
		}
		return false
	})
	return names
}

func membersOf(declared ast.Expr) (names []string) {
	var members []*ast.Field
	switch declared := declared.(type) {
	case *ast.StructType:
		members = declared.Fields.List
	case *ast.InterfaceType:
		members = declared.Methods.List
	}
	for _, member := range members {
		if len(member.Names) == 0 {
			names = append(names, typeName(member.Type))
		}
		for _, name := range member.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

func typeName(reference ast.Expr) string {
	switch reference := reference.(type) {
	case *ast.Ident:
		return reference.Name
	case *ast.SelectorExpr:
		return reference.Sel.Name
	case *ast.StarExpr:
		return typeName(reference.X)
	case *ast.IndexExpr:
		return typeName(reference.X)
	case *ast.IndexListExpr:
		return typeName(reference.X)
	}
	return ""
}
