package cli

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weir/weir/pkg/tooling/local"
)

const watchEvery = 200 * time.Millisecond

// devRunner serves with the instance of the latest policy. As in a deployment, one that is replaced
// finishes the requests and the task that it has begun.
type devRunner struct {
	noWorker   bool
	background *sync.WaitGroup

	current atomic.Pointer[local.Instance]
	retire  context.CancelFunc
}

func (r *devRunner) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.current.Load().Handler.ServeHTTP(w, request)
}

// use puts the instance in the place of the last.
func (r *devRunner) use(ctx context.Context, instance *local.Instance) {
	if r.retire != nil {
		r.retire()
	}
	serving, retire := context.WithCancel(ctx)
	r.retire = retire
	r.current.Store(instance)
	r.background.Go(func() { instance.Notify(serving) })
	if !r.noWorker {
		r.background.Go(func() { instance.Work(ctx, serving) })
		r.background.Go(func() { instance.SweepEachMinute(serving) })
	}
}

// reload gives the runner the file's policy, or leaves it the one that it has.
func (e *env) reload(ctx context.Context, runner *devRunner, file, url string) {
	p, _, err := e.devPolicy(file)
	var instance *local.Instance
	if err == nil {
		instance = runner.current.Load().WithPolicy(p)
		err = instance.Describe(ctx, url)
	}
	if err != nil {
		fmt.Fprintf(e.Err, "weir: keeping the policy that runs: %v\n", err)
		return
	}
	runner.use(ctx, instance)
	fmt.Fprintf(e.Err, "weir: reloaded %s\n", file)
}

// fileState is zero for a file that is not there.
type fileState struct{ size, modified int64 }

// stateOf goes by the name, since many editors save by putting a new file in the old one's place.
func stateOf(file string) fileState {
	info, err := os.Stat(file)
	if err != nil {
		return fileState{}
	}
	return fileState{info.Size(), info.ModTime().UnixNano()}
}

// watch calls changed whenever the file differs from the known state and has come to rest, since
// half of a policy may be a valid one.
func watch(ctx context.Context, file string, known fileState, changed func()) {
	previous := known
	for ticks := time.Tick(watchEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		state := stateOf(file)
		if state == previous && state != known {
			known = state
			changed()
		}
		previous = state
	}
}
