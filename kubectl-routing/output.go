package main

import (
	"encoding/json"
	"io"

	"sigs.k8s.io/yaml"
)

var formats = []string{"json", "yaml"}

// report is what each command finds.
type report interface {
	Print(out io.Writer)
	Verdict() (faulty, complete bool)
}

func verdictOf(found report) (verdict string, code int) {
	switch faulty, complete := found.Verdict(); {
	case faulty:
		return "broken", exitFaulty
	case !complete:
		return "unknown", exitIncomplete
	}
	return "ok", exitHealthy
}

// write adds the field "verdict" to JSON and YAML.
func write(out io.Writer, found report, format string) error {
	if format == "" {
		found.Print(out)
		return nil
	}
	text, err := json.Marshal(found)
	if err != nil {
		return err
	}
	var fields map[string]any
	if err := json.Unmarshal(text, &fields); err != nil {
		return err
	}
	fields["verdict"], _ = verdictOf(found)
	if format == "json" {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(fields)
	}
	text, err = yaml.Marshal(fields)
	if err != nil {
		return err
	}
	_, err = out.Write(text)
	return err
}
