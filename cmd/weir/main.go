// Command weir runs the gate locally and operates an installation.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/weir/weir/pkg/tooling/cli"
)

func main() {
	// The emulator links Go's heap profiler, whose table of stacks would grow for as long as weir runs.
	runtime.MemProfileRate = 0
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends it at once
	process := cli.Process{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.LookupEnv}
	os.Exit(cli.Run(ctx, os.Args[1:], process))
}
