// Package process runs the programs of the local cluster, and ends them with everything they started.
package process

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// Loopback is the address that everything listens on.
	Loopback = "127.0.0.1"

	stopTimeout  = 15 * time.Second
	startTimeout = 3 * time.Minute
	pollPeriod   = 50 * time.Millisecond
)

// Builds use -trimpath, so a program does not know where its source is.
var root = findRoot()

// Root returns the top of the checkout that the program was started in, or a path below it.
func Root(below ...string) string { return filepath.Join(append([]string{root}, below...)...) }

func findRoot() string {
	start, _ := os.Getwd()
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "e2e", "go.mod")); err == nil {
			return dir
		}
	}
	return start
}

// Tool returns the path of a program from environment.yml.
func Tool(name string) string { return Root(".tools", "env", "bin", name) }

// Process is a running program.
type Process struct {
	// Started is the moment just before it was started.
	Started time.Time

	command *exec.Cmd
	logPath string
	exited  chan struct{}
}

// Start runs the command with its output in the file at logPath.
func Start(command *exec.Cmd, logPath string) (*Process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	command.Stdout, command.Stderr = log, log
	// In a group of its own it misses the terminal's Ctrl-C, and can be stopped in the right order.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	started := time.Now()
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("start %s (make tools build provides it): %w", filepath.Base(command.Path), err)
	}
	p := &Process{Started: started, command: command, logPath: logPath, exited: make(chan struct{})}
	go func() {
		_ = command.Wait()
		close(p.exited)
	}()
	return p, nil
}

// Await returns once ready is true, and fails with the log if the program exits first.
func (p *Process) Await(ctx context.Context, ready func() bool) error {
	err := wait.PollUntilContextTimeout(ctx, pollPeriod, startTimeout, true, func(context.Context) (bool, error) {
		if p.Exited() {
			return false, fmt.Errorf("it ended with %s", p.command.ProcessState)
		}
		return ready(), nil
	})
	if err != nil {
		return fmt.Errorf("wait for %s: %w\n%s", filepath.Base(p.command.Path), err, p.Log())
	}
	return nil
}

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// PID is the program's process id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Log returns the program's output so far.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

// Stop asks the program to end, and kills it if it does not.
func (p *Process) Stop() {
	_ = p.command.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		p.Kill()
	}
}

// Kill ends the program and its group at once.
func (p *Process) Kill() {
	if !p.Exited() {
		_ = syscall.Kill(-p.PID(), syscall.SIGKILL)
	}
	<-p.exited
}

// Listening reports whether something accepts connections at the address.
func Listening(address string) bool {
	connection, err := net.DialTimeout("tcp", address, time.Second)
	return err == nil && connection.Close() == nil
}
