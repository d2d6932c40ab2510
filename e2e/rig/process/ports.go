package process

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"syscall"
)

// Ports come from below the range of outgoing connections, one of which could otherwise take a port
// between our choosing it and the program's listening on it.
const (
	firstPort = 20000
	portCount = 12000
)

// reserved keeps a UDP socket open on each port that was handed out, which other test processes see too.
var reserved sync.Map

// FreeAddress returns a loopback address, with a port that nothing listens on.
func FreeAddress() string {
	for {
		address := net.JoinHostPort(Loopback, strconv.Itoa(firstPort+rand.IntN(portCount)))
		socket, err := net.ListenPacket("udp", address)
		if errors.Is(err, syscall.EADDRINUSE) {
			continue
		}
		reserved.Store(address, socket)
		if !Listening(address) {
			return address
		}
	}
}
