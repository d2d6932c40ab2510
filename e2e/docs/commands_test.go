package docs_test

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const liveClusterMark = "# Needs a live cluster"

var (
	shellLanguages = []string{"sh", "console"}
	otherLanguages = []string{"go", "yaml", "text", "promql", "diff"}

	shellComment = regexp.MustCompile(`(^|\s)#.*`)
	shellWord    = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\\.|[^\s|;&])+|[|;&]+`)
	testFunction = regexp.MustCompile(`(?m)^func (Test\w+)`)
)

// checker knows what a command may refer to.
type checker struct {
	t *testing.T
	// makefiles is the text of the Makefile, and of the files that it includes or runs.
	makefiles                        string
	pluginStrings, controllerStrings []string
	// testStrings has the string literals of each package's tests.
	testStrings map[string][]string
}

func newChecker(t *testing.T) checker {
	c := checker{
		t: t, makefiles: read(t, "Makefile"), testStrings: map[string][]string{},
		pluginStrings:     append(stringsInFiles(goFiles(t, isPlugin)), "namespace", "context"), // kubectl's own flags
		controllerStrings: stringsInFiles(goFiles(t, isController)),
	}
	for _, file := range filesEndingIn(t, ".mk", ".sh") {
		c.makefiles += read(t, file)
	}
	for name, file := range goFiles(t, isTest) {
		c.testStrings[path.Dir(name)] = append(c.testStrings[path.Dir(name)], stringsIn(file)...)
	}
	return c
}

func (c checker) checkPage(p page) error {
	var errs []error
	for _, b := range p.blocks {
		if slices.Contains(shellLanguages, b.language) && len(b.lines) > 0 {
			errs = append(errs, c.checkBlock(p, b))
		} else if !slices.Contains(otherLanguages, b.language) {
			errs = append(errs, fmt.Errorf("a block has the language %q, so it may hide commands", b.language))
		}
	}
	for _, span := range codeSpans(strings.Join(p.prose, "\n")) {
		for _, words := range commandsIn(span) {
			errs = append(errs, c.checkCommand(p, words))
		}
	}
	return errors.Join(errs...)
}

func (c checker) checkBlock(p page, b block) error {
	var errs []error
	accountedFor := strings.HasPrefix(b.lines[0], liveClusterMark) || c.isRunByATest(p, b)
	for line := range strings.Lines(strings.ReplaceAll(b.text(), "\\\n", " ")) {
		line, isTyped := strings.CutPrefix(line, "$ ")
		if b.language == "console" && !isTyped {
			continue
		}
		for _, words := range commandsIn(line) {
			errs = append(errs, c.checkCommand(p, words))
			if !accountedFor && words[0] != "make" && words[0] != "export" && !isGoTest(words) {
				errs = append(errs, fmt.Errorf("no test runs %q, and its block does not start with %q", strings.Join(words, " "), liveClusterMark))
			}
		}
	}
	return errors.Join(errs...)
}

// isRunByATest looks for a package whose tests name both the page and the block's first line.
func (c checker) isRunByATest(p page, b block) bool {
	fromDocs, err := filepath.Rel("docs", p.path)
	must(c.t, err)
	for _, literals := range c.testStrings {
		if slices.Contains(literals, b.lines[0]) && (slices.Contains(literals, p.path) || slices.Contains(literals, fromDocs)) {
			return true
		}
	}
	return false
}

// commandsIn splits a line of shell into commands, and those into words.
func commandsIn(line string) [][]string {
	commands := [][]string{nil}
	for _, word := range shellWord.FindAllString(shellComment.ReplaceAllString(line, ""), -1) {
		if strings.Trim(word, "|;&") == "" {
			commands = append(commands, nil)
		} else {
			commands[len(commands)-1] = append(commands[len(commands)-1], word)
		}
	}
	return slices.DeleteFunc(commands, func(words []string) bool { return len(words) == 0 })
}

func isGoTest(words []string) bool {
	return len(words) > 3 && words[0] == "go" && words[1] == "-C" && words[3] == "test"
}

func (c checker) checkCommand(p page, words []string) (err error) {
	switch program := words[0]; {
	case program == "make":
		err = c.checkMake(words[1:])
	case isGoTest(words):
		err = c.checkGoTest(words[2], words[4:])
	case program == "kubectl" && len(words) > 1 && words[1] == "routing":
		err = checkFlags(words[2:], c.pluginStrings)
	case program == "kubectl", program == "cp":
		err = checkPaths(p, words[1:])
	case strings.HasSuffix(program, "-controller"):
		err = checkFlags(words[1:], c.controllerStrings)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", strings.Join(words, " "), err)
	}
	return nil
}

func (c checker) checkMake(args []string) error {
	if len(args) > 1 && args[0] == "-C" {
		args = args[2:]
	}
	for _, arg := range args {
		variable, _, isVariable := strings.Cut(arg, "=")
		if isVariable && !regexp.MustCompile(`\$[({]?`+regexp.QuoteMeta(variable)+`\b`).MatchString(c.makefiles) {
			return fmt.Errorf("nothing reads the variable %s", variable)
		}
		if !isVariable && !strings.Contains(c.makefiles, "\n"+arg+":") {
			return fmt.Errorf("there is no target %s", arg)
		}
		if _, pattern, found := strings.Cut(arg, "-run "); found && !c.hasTest("e2e/*", strings.Trim(pattern, `'"`)) {
			return fmt.Errorf("no test matches %s", pattern)
		}
	}
	return nil
}

func (c checker) checkGoTest(module string, args []string) error {
	folder, pattern := module, "."
	for i, arg := range args {
		if strings.HasPrefix(arg, "./") {
			folder = path.Join(module, arg)
		} else if i > 0 && args[i-1] == "-run" {
			pattern = arg
		}
	}
	if !c.hasTest(folder, pattern) {
		return fmt.Errorf("no test in %s matches %s", folder, pattern)
	}
	return nil
}

func (c checker) hasTest(folders, pattern string) bool {
	files, err := filepath.Glob(process.Root(folders, "*_test.go"))
	must(c.t, err)
	wanted := regexp.MustCompile(pattern)
	return slices.ContainsFunc(files, func(file string) bool {
		functions := testFunction.FindAllStringSubmatch(read(c.t, strings.TrimPrefix(file, process.Root())), -1)
		return slices.ContainsFunc(functions, func(function []string) bool { return wanted.MatchString(function[1]) })
	})
}

func checkFlags(args, known []string) error {
	for _, arg := range args {
		flag, isFlag := strings.CutPrefix(arg, "--")
		if flag, _, _ = strings.Cut(flag, "="); isFlag && flag != "version" && !slices.Contains(known, flag) {
			return fmt.Errorf("there is no flag --%s", flag)
		}
	}
	return nil
}

// checkPaths takes an argument for a path in the checkout if it starts with one of the folders at its top.
func checkPaths(p page, args []string) error {
	for _, arg := range args {
		arg = strings.TrimPrefix(arg, "kubeflow-routing/")
		if top, _, found := strings.Cut(arg, "/"); found && top != ".." && top != "" && exists(top) && !exists(arg) && !exists(path.Dir(p.path), arg) {
			return fmt.Errorf("there is no %s", arg)
		}
	}
	return nil
}

func TestEveryCommandIsCheckedOrMarkedAsNeedingALiveCluster(t *testing.T) {
	c := newChecker(t)
	for _, p := range allPages(t) {
		if err := c.checkPage(p); err != nil {
			t.Errorf("%s:\n%v", p.path, err)
		}
	}
}

func TestTheCommandCheckCanFail(t *testing.T) {
	c := newChecker(t)
	sh := func(lines ...string) string { return "```sh\n" + strings.Join(lines, "\n") + "\n```" }
	for text, want := range map[string]string{
		sh("make unit TESTFLAGS=-v # fine"):                                       "",
		sh(liveClusterMark, "kubectl get pods"):                                   "",
		sh("# "+t.Name()+"'s own", "kubectl get pods"):                            "no test runs",
		sh("make build && rm -r bin"):                                             "no test runs",
		"```console\n$ kubectl get pods\nNAME\n```":                               "no test runs",
		"```bash\nkubectl get pods\n```":                                          "may hide commands",
		sh("make absent"):                                                         "no target",
		"Run `make unit ABSENT=1`.":                                               "nothing reads",
		sh("make soak TESTFLAGS='-run NoSuchName'"):                               "no test matches",
		sh("go -C e2e test ./absent"):                                             "no test in",
		sh("go -C e2e test ./notebook -run NoSuchName"):                           "no test in",
		sh(liveClusterMark, "kubectl routing trace --absent"):                     "no flag",
		sh(liveClusterMark, "cat a | bin/notebook-controller --absent=1"):         "no flag",
		sh(liveClusterMark, "kubectl apply \\", "-k kubeflow-routing/config/odd"): "there is no config/odd",
	} {
		err := c.checkPage(parsePage(t.Name()+".md", text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v for:\n%s", want, err, text)
		}
	}
}
