// Package envflag defines flags whose defaults come from the environment, so that a controller's
// own settings follow the same rules as the routing settings: spaces around a value do not matter,
// an empty value is unset, and a bad value is an error that names the variable.
package envflag

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Var defines the flag name, which stores into target. It first parses into target the earliest of
// the variables that is set; with none set, target keeps its value. It is an error if flags has that name already.
func Var[T any](flags *flag.FlagSet, target *T, parse func(string) (T, error), name, usage string, variables ...string) error {
	setting := &value[T]{target: target, parse: parse}
	var err error
	for _, variable := range variables {
		if text := strings.TrimSpace(os.Getenv(variable)); text != "" {
			if cause := setting.Set(text); cause != nil {
				err = fmt.Errorf("%s is %q: %w", variable, text, cause)
			}
			break
		}
	}
	if len(variables) > 0 {
		usage += " Environment: " + strings.Join(variables, ", ") + "."
	}
	if flags.Lookup(name) != nil {
		return errors.Join(err, fmt.Errorf("the flag --%s is defined already", name))
	}
	flags.Var(setting, name, usage)
	return err
}

// String takes any text.
func String(text string) (string, error) { return text, nil }

// Bool takes true or false, in any letter case.
func Bool(text string) (bool, error) {
	on, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, errors.New("it takes true or false")
	}
	return on, nil
}

// Positive takes a whole number above zero.
func Positive[T int | int32](text string) (T, error) {
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil || number <= 0 {
		return 0, errors.New("it takes a whole number above zero")
	}
	return T(number), nil
}

type value[T any] struct {
	target *T
	parse  func(string) (T, error)
}

func (v *value[T]) Set(text string) error {
	if text = strings.TrimSpace(text); text == "" {
		return nil
	}
	parsed, err := v.parse(text)
	if err == nil {
		*v.target = parsed
	}
	return err
}

func (v *value[T]) String() string {
	// The flag package calls this on a zero value to learn which defaults are not worth printing.
	var current T
	if v.target != nil {
		current = *v.target
	}
	if items, ok := any(current).([]string); ok {
		return strings.Join(items, ",")
	}
	return fmt.Sprint(current)
}

func (v *value[T]) IsBoolFlag() bool {
	_, ok := any(v.target).(*bool)
	return ok
}
