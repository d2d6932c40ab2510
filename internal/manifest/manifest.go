// Package manifest reads an operator's YAML or JSON as kubectl and the API server do.
package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// Documents returns each document that is not empty, as JSON. The text is UTF-8, or UTF-16 with a byte order mark.
func Documents(text []byte) ([]json.RawMessage, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), text)
	if err != nil {
		return nil, err
	}
	var documents []json.RawMessage
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); ; {
		part, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		// The YAML parser refuses some of JSON's escapes.
		if values, isJSON := jsonValues(part); isJSON {
			documents = append(documents, values...)
			continue
		}
		document, err := yaml.YAMLToJSONStrict(part)
		if err != nil {
			return nil, err
		}
		if string(document) != "null" {
			documents = append(documents, document)
		}
	}
}

func jsonValues(text []byte) (values []json.RawMessage, isJSON bool) {
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		values = append(values, value)
	}
}

// Decode refuses a field that is unknown, repeated, in another letter case or of another type.
func Decode(document json.RawMessage, into any) error {
	refused, err := strictjson.UnmarshalStrict(document, into)
	return errors.Join(append(refused, err)...)
}
