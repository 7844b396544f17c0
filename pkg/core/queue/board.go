package queue

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/pkg/platform/dynamo"
)

var boardKey = dynamo.Key{PK: "queue#board"}

const (
	attrBoard    = "board"
	attrRevision = "revision"
)

// Seat is a worker's right to run one task. There are at most queue.workers, and one for each user.
type Seat struct {
	Task    string    `json:"task"`
	Ticket  int64     `json:"ticket,omitempty"`
	Owner   string    `json:"owner"`
	Worker  string    `json:"worker"`  // differs for each delivery
	Message string    `json:"message"` // which comes back if that worker dies
	Taken   time.Time `json:"taken"`
	Until   time.Time `json:"until"` // by when its task has started and ended, or never will in this seat
}

// Alarm names the one message that comes back when the next waiting task is due.
type Alarm struct {
	Message string    `json:"message"`
	At      time.Time `json:"at"`
}

// Board is who runs, and who is next.
type Board struct {
	Seats []Seat `json:"seats,omitempty"`
	// Full says that the seats were all that queue.workers allows.
	Full bool `json:"full,omitempty"`
	// Tenants and Users are in the order of their turns. A user who is a tenant alone is only in the first.
	Tenants rotation `json:"tenants,omitzero"`
	Users   rotation `json:"users,omitzero"`
	Alarm   Alarm    `json:"alarm,omitzero"`

	revision string
}

// New reports whether the board has never been stored.
func (b *Board) New() bool { return b.revision == "" }

// Vacate removes the seats that match, and reports whether there were any.
func (b *Board) Vacate(matches func(Seat) bool) bool {
	before := len(b.Seats)
	b.Seats = slices.DeleteFunc(b.Seats, matches)
	vacated := len(b.Seats) < before
	b.Full = b.Full && !vacated
	return vacated
}

// VacateLapsed removes the seats in which nothing can run any longer.
func (b *Board) VacateLapsed(now time.Time) bool {
	return b.Vacate(func(seat Seat) bool { return now.After(seat.Until) })
}

func (b *Board) busySince() time.Time {
	if !b.Full {
		return time.Time{}
	}
	return b.Seats[len(b.Seats)-1].Taken
}

func (q *Queue) board(ctx context.Context) (Board, error) {
	item, err := q.table.Get(ctx, boardKey)
	if err != nil {
		return Board{}, err
	}
	return boardOf(item)
}

func boardOf(item dynamo.Item) (Board, error) {
	if item == nil {
		return Board{}, nil
	}
	if version := item.Int(dynamo.AttrVersion); version != formatVersion {
		return Board{}, fmt.Errorf("the queue's board is of format %d, which a later release wrote", version)
	}
	board := Board{revision: item.String(attrRevision)}
	if err := json.Unmarshal([]byte(item.String(attrBoard)), &board); err != nil {
		return Board{}, fmt.Errorf("read the queue's board: %w", err)
	}
	return board, nil
}

// Store replaces the board, unless another has been stored since it was read. Then it becomes that one.
func (q *Queue) Store(ctx context.Context, board *Board) (stored bool, err error) {
	unchanged := dynamo.Equal(attrRevision, board.revision)
	if board.New() {
		unchanged = dynamo.Absent(attrRevision)
	}
	encoded, _ := json.Marshal(board) // strings and times always encode
	revision := dynamo.NewMark()
	attrs := dynamo.Attrs{dynamo.AttrVersion: formatVersion, attrRevision: revision, attrBoard: string(encoded)}
	swap, err := q.table.Swap(ctx, boardKey, attrs, attrRevision, unchanged)
	switch {
	case err != nil:
	case swap.Stored:
		board.revision = revision
	default:
		*board, err = boardOf(swap.Other)
	}
	return swap.Stored, err
}
