package limit

import "time"

// Unlimited is the Limit of a budget that never refuses. It is counted only where another budget
// of its key needs the write anyway.
const Unlimited = -1

// Month is the Window of a budget that starts again with each calendar month, in UTC.
const Month time.Duration = -1

// Budget is one allowance that a request spends.
type Budget struct {
	// Name is what callers see in the RateLimit headers.
	Name string
	// Key says whose budget it is, such as a user or an address. Budgets of one Key and Window are
	// charged all or nothing. DynamoDB takes about 1,000 writes a second on one Key; see Spread.
	Key string
	// Scope separates budgets of one Name within a Key, such as those of a user's several clients.
	Scope string
	// Limit is how much each window admits. Zero admits nothing.
	Limit int
	// Cost is how much this request spends. Zero means one.
	Cost int
	// Window is a whole number of seconds, aligned to the UTC clock, or Month. Zero means one minute.
	Window time.Duration
	// Shadow counts the budget without enforcing it; see Usage.Over.
	Shadow bool
	// Refundable says that charges of this budget may be given back, by Refund or because another
	// key refused the same request. A Limiter then trusts what it remembers of the count for only
	// four seconds.
	Refundable bool
	// Spread lets a window's count move to several items once its Key is busy, so that it takes far
	// more than 1,000 charges a second. Give it to every charge of a budget, or to none. Such a
	// budget leaves no Label.
	Spread bool
	// Keep is how long the window's counts stay stored after its end, at least 65 minutes. Give all
	// budgets of one Key and Window the same, since one of their charges decides.
	Keep time.Duration
	// Label is a few characters that an admitted request leaves with the window's counts. See Labels.
	Label string
	// Owner, if set, lists the key's windows under that name, for Owners. It is stored as it is.
	Owner string
}

func (b Budget) cost() int { return max(b.Cost, 1) }

func (b Budget) window() time.Duration {
	if b.Window == 0 {
		return time.Minute
	}
	return b.Window
}

// bounds returns the start and the end of the window that holds that time.
func (b Budget) bounds(at time.Time) (start, end time.Time) {
	if b.Window == Month {
		year, month, _ := at.UTC().Date()
		start = time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
		return start, start.AddDate(0, 1, 0)
	}
	seconds := int64(b.window().Seconds())
	start = time.Unix(at.Unix()/seconds*seconds, 0).UTC()
	return start, start.Add(b.window())
}

func (b Budget) sharesItemWith(other Budget) bool {
	return b.Key == other.Key && b.window() == other.window()
}

func (b Budget) enforced() bool { return b.Limit != Unlimited && !b.Shadow }

// Usage is the state of a budget in one window.
type Usage struct {
	Budget
	// Used is how much of the window is spent, an admitted request's own cost included.
	Used int
	// Reset is the whole seconds until the next window, at least one.
	Reset int
	// Start is when the window began.
	Start time.Time
	// Split says that the budget is Spread, and was found busy.
	Split bool
	// Part is which of its items then took the charge, counting from one, for Refund. With a Part, Used
	// is an estimate; that of a refusal, or from Peek, is exact.
	Part int
}

// Seconds is the length of the window.
func (u Usage) Seconds() int {
	start, end := u.bounds(u.Start)
	return int(end.Sub(start).Seconds())
}

// Remaining is how much the window still admits.
func (u Usage) Remaining() int { return max(u.Limit-u.Used, 0) }

// Over reports whether more than the limit is spent, as a shadow budget allows.
func (u Usage) Over() bool { return u.Limit != Unlimited && u.Used > u.Limit }

// Decision is the answer to a charge.
type Decision struct {
	// Refused is the budget that refused, or nil. Of several, it is the one with the longest wait.
	Refused *Usage
	// Usage holds the budgets that an admitted request spent.
	Usage []Usage

	decided bool
}

// Allowed reports whether the request may run. Beside an error it is false.
func (d Decision) Allowed() bool { return d.decided && d.Refused == nil }

// merge joins the decisions of several keys. Its Usage holds what the keys that admitted have spent.
func merge(decisions []Decision) Decision {
	merged := Decision{decided: true}
	for _, decision := range decisions {
		merged.Refused = Longest(merged.Refused, decision.Refused)
		merged.Usage = append(merged.Usage, decision.Usage...)
	}
	return merged
}

// Longest returns the refusal with the longer wait, or of equals the first. Either may be nil.
func Longest(a, b *Usage) *Usage {
	if a == nil || b != nil && b.Reset > a.Reset {
		return b
	}
	return a
}
