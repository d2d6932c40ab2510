package render

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// A verb can pad its output to a megabyte.
var widePadding = regexp.MustCompile(`%[-+# .\d\[\]]*(\*|\d{4})`)

// functions adds httpPathPrefix, and meters each built-in function that makes a longer string.
func (r *Renderer) functions() template.FuncMap {
	return template.FuncMap{
		"httpPathPrefix": func(id string) string { return r.pathOf(v1beta1.PortID(id)) },
		"printf":         r.printf,
		"print":          r.metered(fmt.Sprint),
		"println":        r.metered(fmt.Sprintln),
		"html":           r.metered(template.HTMLEscaper),
		"js":             r.metered(template.JSEscaper),
		"urlquery":       r.metered(template.URLQueryEscaper),
	}
}

func (r *Renderer) metered(function func(...any) string) func(...any) (string, error) {
	return func(args ...any) (string, error) {
		if textSize(args) > maxSize {
			return "", errTooMuchText
		}
		result := function(args...)
		if len(result) > maxSize {
			return "", errTooMuchText
		}
		return result, r.charge(len(result))
	}
}

func (r *Renderer) printf(format string, args ...any) (string, error) {
	if widePadding.MatchString(strings.ReplaceAll(format, "%%", "")) {
		return "", errors.New("a width or precision must be a number below 1000")
	}
	// Each verb may repeat the longest argument.
	if strings.Count(format, "%")*textSize(args) > maxWork {
		return "", errTooMuchWork
	}
	return r.metered(func(args ...any) string { return fmt.Sprintf(format, args...) })(args...)
}

func textSize(args []any) (size int) {
	for _, arg := range args {
		if text, ok := arg.(string); ok {
			size += len(text)
		}
	}
	return size
}
