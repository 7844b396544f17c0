//go:build linux

package lambdahost

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

const (
	cgroups = "/sys/fs/cgroup/cpu"
	// WholeProcessorMB is the memory at which Lambda gives a function all of one processor's time.
	WholeProcessorMB = 1769
	// periodMicroseconds is the span within which a share holds. AWS does not publish its own.
	periodMicroseconds = 20_000
)

// Share is a control group that holds its processes to the processor time of a Lambda function.
type Share struct{ dir string }

// NewShare makes the share of a function with that much memory.
func NewShare(memoryMB int) (Share, error) {
	dir, err := os.MkdirTemp(cgroups, "weir-bench-")
	if err != nil {
		return Share{}, fmt.Errorf("a share of a processor needs root, and the cpu controller of cgroup v1: %w", err)
	}
	set := func(name string, value int) error {
		return os.WriteFile(filepath.Join(dir, name), []byte(strconv.Itoa(value)), 0o600)
	}
	share := Share{dir}
	err = errors.Join(
		set("cpu.cfs_period_us", periodMicroseconds),
		set("cpu.cfs_quota_us", periodMicroseconds*memoryMB/WholeProcessorMB),
	)
	if err != nil {
		return Share{}, errors.Join(err, share.Remove())
	}
	return share, nil
}

// Command returns a command that joins the share and then becomes the program, so that none of the
// program's start escapes it.
func (s Share) Command(program string) (name string, args []string) {
	return "/bin/sh", []string{"-c", `echo 0 > "$0" && exec "$1"`, filepath.Join(s.dir, "tasks"), program}
}

// Remove deletes the group, whose processes must have ended.
func (s Share) Remove() error { return os.Remove(s.dir) }
