//go:build linux

package lambdahost

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Process is the id of a running process.
type Process int

// CPU returns the processor time of all its threads so far.
func (p Process) CPU() (time.Duration, error) {
	var spent unix.Timespec
	err := unix.ClockGettime(int32(^p<<3|2), &spent) // the id that clock_getcpuclockid(3) gives
	return time.Duration(spent.Nano()), err
}

// Memory is resident memory in MiB, the binary's own pages included.
type Memory struct{ Now, Peak float64 }

// Memory returns what the kernel says of it.
func (p Process) Memory() (m Memory, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p))
	if err != nil {
		return m, err
	}
	_, fields, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscanf(fields, "%f kB\nVmRSS: %f kB", &m.Peak, &m.Now)
	return Memory{m.Now / 1024, m.Peak / 1024}, err
}

// ResetPeak makes the present resident memory its peak.
func (p Process) ResetPeak() error {
	return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p), []byte("5"), 0o600)
}
