package workload

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// jsonText is one valid JSON value without spaces. It is read in place, because every reconcile
// compares pod templates, and decoding them into maps cost more than building them.
type jsonText string

const null jsonText = "null"

// canonical returns an API value as JSON with sorted keys, and without the nulls and empty members that
// vary between releases of the Kubernetes types. An empty item of a list becomes null.
func canonical(value any) jsonText {
	text := encode(value)
	return jsonText(appendCanonical(make([]byte, 0, len(text)), text))
}

func appendCanonical(out []byte, value jsonText) []byte {
	switch {
	case value.isEmpty():
		return append(out, null...)
	case value[0] == '{':
		members := make([][2]jsonText, 0, 16)
		for key, member := range value.members() {
			if !member.isEmpty() {
				members = append(members, [2]jsonText{key, member})
			}
		}
		slices.SortFunc(members, func(a, b [2]jsonText) int { return strings.Compare(a[0].unquoted(), b[0].unquoted()) })
		out = append(out, '{')
		for _, member := range members {
			out = append(appendCanonical(out, member[0]), ':')
			out = append(appendCanonical(out, member[1]), ',')
		}
		return closeWith(out, '}')
	case value[0] == '[':
		out = append(out, '[')
		for item := range value.items() {
			out = append(appendCanonical(out, item), ',')
		}
		return closeWith(out, ']')
	case strings.Contains(string(value), `\`) || value[0] != '"' && len(value) > 15:
		// The stored hashes have an escape, or a number that a float64 rounds, as it is after decoding.
		var decoded any
		utilruntime.Must(json.Unmarshal([]byte(value), &decoded))
		return append(out, encode(decoded)...)
	}
	return append(out, value...)
}

// closeWith replaces the comma after the last member or item.
func closeWith(out []byte, bracket byte) []byte { return append(out[:len(out)-1], bracket) }

func encode(value any) jsonText {
	text, err := json.Marshal(value)
	utilruntime.Must(err) // API types always encode
	return jsonText(text)
}

func (t jsonText) isEmpty() bool {
	for _, member := range t.members() {
		if !member.isEmpty() {
			return false
		}
	}
	return t == null || t == "[]" || t[0] == '{'
}

// unquoted returns "" for anything but a string.
func (t jsonText) unquoted() string {
	inside := string(t.inside('"'))
	if !strings.Contains(inside, `\`) {
		return inside
	}
	var text string
	utilruntime.Must(json.Unmarshal([]byte(t), &text))
	return text
}

// members yields nothing for anything but an object.
func (t jsonText) members() iter.Seq2[jsonText, jsonText] {
	return func(yield func(key, member jsonText) bool) {
		for rest := t.inside('{'); rest != ""; {
			key := rest.next()
			if !yield(key, rest.next()) {
				return
			}
		}
	}
}

// items yields nothing for anything but a list.
func (t jsonText) items() iter.Seq[jsonText] {
	return func(yield func(jsonText) bool) {
		for rest := t.inside('['); rest != ""; {
			if !yield(rest.next()) {
				return
			}
		}
	}
}

// inside returns what is between the brackets or quotes, or "" if the value opens with something else.
func (t jsonText) inside(opening byte) jsonText {
	if t == "" || t[0] != opening {
		return ""
	}
	return t[1 : len(t)-1]
}

// next cuts the first key or value, and the separator after it, off the inside of an object or a list.
func (t *jsonText) next() jsonText {
	text, depth, inString := *t, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case depth == 0 && (c == ',' || c == ':'):
			*t = text[i+1:]
			return text[:i]
		}
	}
	*t = ""
	return text
}
