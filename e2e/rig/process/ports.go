package process

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range of outgoing connections, one of which could otherwise take a port
// between our choosing it and the program's listening on it.
const (
	firstPort = 20000
	portCount = 12000
)

var handedOut sync.Map

// FreeAddress returns a loopback address, with a port that nothing listens on.
func FreeAddress() string {
	for {
		address := net.JoinHostPort(Loopback, strconv.Itoa(firstPort+rand.IntN(portCount)))
		if _, used := handedOut.LoadOrStore(address, true); !used && !Listening(address) {
			return address
		}
	}
}
