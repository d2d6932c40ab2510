package render

import (
	"slices"
	"strings"
	"text/template/parse"
)

// text/template cannot be interrupted, except by a writer that fails. So every body that can repeat
// starts by writing iterationMark, which the writer knows by its address, counts and drops.
var iterationMark = []byte{0}

func markIterations(body *parse.ListNode) {
	markLoopsIn(body)
	body.Nodes = slices.Insert(body.Nodes, 0, parse.Node(&parse.TextNode{NodeType: parse.NodeText, Text: iterationMark}))
}

func markLoopsIn(lists ...*parse.ListNode) {
	for _, list := range lists {
		if list == nil {
			continue
		}
		for _, node := range list.Nodes {
			switch node := node.(type) {
			case *parse.RangeNode:
				markIterations(node.List)
				markLoopsIn(node.ElseList)
			case *parse.IfNode:
				markLoopsIn(node.List, node.ElseList)
			case *parse.WithNode:
				markLoopsIn(node.List, node.ElseList)
			}
		}
	}
}

type output struct {
	text    strings.Builder
	onRound func() error
}

func (o *output) Write(text []byte) (int, error) {
	if len(text) == 1 && &text[0] == &iterationMark[0] {
		return 1, o.onRound()
	}
	if o.text.Len()+len(text) > maxSize {
		return 0, errTooMuchText
	}
	return o.text.Write(text)
}
