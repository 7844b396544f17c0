package identity

import (
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/policy"
)

// Kind says how a caller proved who they are.
type Kind string

// The kinds of credential.
const (
	KindKey     Kind = "key"
	KindOAuth   Kind = "oauth"
	KindJWT     Kind = "jwt"
	KindSession Kind = "session"
)

// Scopes are the rights that a key or a token can carry. Admin is never one of them.
var Scopes = []policy.Right{policy.Read, policy.Write, policy.Money}

// Caller is a verified identity. It holds no secret, and must not be changed.
type Caller struct {
	Site         string         `json:"site"`
	Kind         Kind           `json:"kind"`
	UserID       string         `json:"user_id"`
	User         string         `json:"user"`
	CredentialID string         `json:"credential_id,omitempty"` // the key's or the grant's id
	Client       string         `json:"client,omitempty"`        // the connection: the OAuth client's or the key's id
	Can          []policy.Right `json:"can,omitempty"`
	Scopes       []policy.Right `json:"scopes,omitempty"`
	Toolset      string         `json:"toolset,omitempty"` // all that a confined key may use
	Blocked      bool           `json:"blocked,omitempty"`
	// Tenant and Plan are those on its own site; see MembershipOn. Plan is the one in force, but for a session.
	Tenant string `json:"tenant,omitempty"`
	Plan   string `json:"plan,omitempty"`
	// Claimed is what its JWT said of them, which holds again when an admin takes theirs away.
	Claimed Membership `json:"claimed,omitzero"`

	formerKeys []string
}

// Account names a user as the owner of idempotency keys, holds and tasks. All of the user's keys and
// clients share it, so that a new key resets nothing.
func Account(userID string) string { return "user:" + userID }

// Account is the account of the caller's user.
func (c *Caller) Account() string { return Account(c.UserID) }

// IsAdmin reports whether this is a signed-in person with the admin capability. A key or a token
// of that person is not.
func (c *Caller) IsAdmin() bool {
	return c.Kind == KindSession && !c.Blocked && slices.Contains(c.Can, policy.Admin)
}

// Resource is what a token was issued for.
type Resource string

// The resources of a site.
const (
	ResourceREST Resource = "rest"
	ResourceMCP  Resource = "mcp"
)

// Credential is a secret, and where it was presented.
type Credential struct {
	Site     string
	Resource Resource
	Secret   string
}

// Store keeps the identities of every site in one table.
type Store struct {
	table   *dynamo.Table
	policy  *policy.Policy
	now     func() time.Time
	known   *lru.Cache[[sha256.Size]byte, verified]
	noted   *lru.Cache[string, time.Time] // by key id: when its use was last sent to storage
	bad     *badCredentials
	noting  sync.WaitGroup
	issuers sync.Map // issuer and JWKS URL, both from the policy -> *Issuer
}

const knownCredentials = 4096

// New returns a Store. It makes no call.
func New(table *dynamo.Table, p *policy.Policy, now func() time.Time) *Store {
	known, _ := lru.New[[sha256.Size]byte, verified](knownCredentials) // fails only on a size below one
	noted, _ := lru.New[string, time.Time](rememberedNotes)
	return &Store{table: table, policy: p, now: now, known: known, noted: noted, bad: newBadCredentials()}
}
