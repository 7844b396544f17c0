package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core/operation"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/pkg/telemetry/activity"
)

const listTasks = "weir task list"

func newTaskCommand(e *env) *cobra.Command {
	return group("task", "Inspect, settle and cancel tasks and once-only writes",
		e.taskList(), e.taskShow(), e.taskSettle(), e.taskCancel())
}

// listedTask calls a task's state what `task show` calls it.
type listedTask struct {
	activity.Entry
	State string `json:"state"`
}

func (e *env) taskList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List tasks, MCP writes that have ended, and uncertain writes, the newest first",
		Example: "  weir task list --state uncertain\n  weir task list --state queued,running",
	}
	states := cmd.Flags().StringSlice("state", nil,
		"only those in these `states`: "+strings.Join(operation.Outcomes, ", "))
	return listing[listedTask]{
		limit:  policy.MaxQueueCapacity,
		empty:  "There are no such tasks.",
		header: []string{"ID", "STATE", "SUBMITTED", "CALLER", "ACTION"},
		row: func(entry listedTask) []string {
			return []string{entry.ID, entry.Outcome, timeText(entry.Time), entry.Caller(), entry.Action}
		},
		fetch: func(ctx context.Context, o operator, after string, limit int) (tasks []listedTask, next string, err error) {
			entries, next, err := o.Tasks(ctx, *states, after, limit)
			for _, entry := range entries {
				task := listedTask{entry, entry.Outcome}
				if entry.Outcome == operation.Settled {
					task.State = string(operation.Uncertain)
				}
				tasks = append(tasks, task)
			}
			return tasks, next, err
		},
	}.command(e, cmd, listTasks)
}

func (e *env) taskShow() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Show what was sent, when and under which key, and what came back",
		Example: "  weir task show ID",
	}
	return e.operate(cmd, listTasks, func(ctx context.Context, o operator) error {
		task, err := o.Task(ctx, o.args[0])
		if err != nil {
			return err
		}
		rows := [][]string{{"State", string(task.State)}}
		for _, fact := range task.Facts() {
			rows = append(rows, []string{fact.Label, fact.Value})
		}
		lines := columns(rows...)
		add := func(title string, message *admin.Message) {
			if message == nil {
				return
			}
			lines = append(lines, "", title)
			for _, line := range message.Lines() {
				lines = append(lines, "  "+line)
			}
		}
		add("Request", task.Request)
		add("Response", task.Response)
		add("Late response, after it was declared uncertain", task.LateResponse)
		if task.Unsettled() {
			lines = append(lines, "", "Search the upstream for the correlation id or the key, then record what you found:",
				"  weir task settle "+task.ID+" --applied", "  weir task settle "+task.ID+" --not-applied")
		}
		return e.report(task, lines...)
	})
}
