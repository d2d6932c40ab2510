package notebook

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Istio's proxies listen in this range inside the pod, with an admin interface that has no authentication.
const firstIstioPort, lastIstioPort = 15000, 15090

// portList holds each port once.
type portList []int32

func (l portList) String() string {
	texts := make([]string, len(l))
	for i, port := range l {
		texts[i] = strconv.Itoa(int(port))
	}
	return strings.Join(texts, ",")
}

// listItems splits at commas and white space, so that a list may have one item on each line.
func listItems(text string) []string {
	return strings.FieldsFunc(text, func(char rune) bool { return char == ',' || unicode.IsSpace(char) })
}

func parsePort(item string) (int32, error) {
	port, err := strconv.ParseUint(item, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%.20q is not a port number; write numbers with commas between them, as in 4040,8501", item)
	}
	return int32(port), nil
}

func parseAllowedPorts(text string) (allowed portList, _ error) {
	for _, item := range listItems(text) {
		switch port, err := parsePort(item); {
		case err != nil:
			return nil, err
		case port >= firstIstioPort && port <= lastIstioPort:
			return nil, fmt.Errorf("port %d is in Istio's range, %d to %d", port, firstIstioPort, lastIstioPort)
		case port == servicePort:
			return nil, fmt.Errorf("port %d of each Notebook's Service leads to its server", port)
		case !slices.Contains(allowed, port):
			allowed = append(allowed, port)
		}
	}
	return allowed, nil
}
