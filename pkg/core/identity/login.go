package identity

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/weir/weir/pkg/platform/dynamo"
	"github.com/weir/weir/pkg/wire/apierror"
)

// LoginCodeLifetime is how long a sign-in code waits to be used.
const LoginCodeLifetime = 15 * time.Minute

const (
	loginCodeLength = 20 // 100 bits
	attrDirect      = "direct"
)

func loginKey(site, code string) dynamo.Key {
	return dynamo.Key{PK: dynamo.Join("login", site, digest(code))}
}

// CreateLoginCode returns a code that signs the user in once, at SITE_URL/oauth/sign-in?code=CODE.
// Within RepeatWindow the same attempt gets the same code again, unless that has been used. Any other
// repeat is an apierror.Conflict.
func (s *Store) CreateLoginCode(
	ctx context.Context, site, user string, attempt Attempt,
) (code string, repeated bool, err error) {
	attempt = attempt.of("login", site, user)
	code = attempt.random("code", loginCodeLength)
	if err := s.checkMaySignIn(ctx, site, user); err != nil {
		return "", false, err
	}
	repeated, err = s.once(ctx, attempt, func() error { return s.storeLoginCode(ctx, site, user, code, dynamo.Attrs{}) })
	if err == nil && repeated {
		err = s.checkUnused(ctx, site, code)
	}
	if err != nil {
		return "", false, err
	}
	return inGroups(code), repeated, nil
}

// CreateDirectLoginCode returns a code that also works by merely opening SITE_URL/oauth/sign-in?now=1&code=CODE.
// It is for a link that is never sent anywhere: mail scanners and chat previews would use it up.
func (s *Store) CreateDirectLoginCode(ctx context.Context, site, user string) (code string, err error) {
	if err := s.checkMaySignIn(ctx, site, user); err != nil {
		return "", err
	}
	code = random(loginCodeLength)
	return inGroups(code), s.storeLoginCode(ctx, site, user, code, dynamo.Attrs{attrDirect: true})
}

func (s *Store) checkMaySignIn(ctx context.Context, site, user string) error {
	person, err := s.User(ctx, site, user)
	if err == nil && person.Blocked {
		return apierror.New(apierror.Forbidden, "User %q is blocked, and cannot sign in", user)
	}
	return err
}

func (s *Store) storeLoginCode(ctx context.Context, site, user, code string, attrs dynamo.Attrs) error {
	attrs["user"] = user
	attrs[dynamo.AttrTTL] = s.now().Add(LoginCodeLifetime).Unix()
	return s.put(ctx, loginKey(site, code), attrs, dynamo.Absent(dynamo.AttrPK))
}

func (s *Store) checkUnused(ctx context.Context, site, code string) error {
	item, err := s.table.Get(ctx, loginKey(site, code))
	if err == nil && (s.gone(item) || item.String("used_by") != "") {
		return apierror.New(apierror.Conflict, "This form was sent before, and its link was not made or has been used")
	}
	return err
}

func inGroups(code string) string {
	return strings.ToUpper(code[:5] + "-" + code[5:10] + "-" + code[10:15] + "-" + code[15:])
}

// asIssued undoes what typing and pasting do to a code, which has no 0, 1 or 8.
func asIssued(r rune) rune {
	switch {
	case r == '0':
		return 'o'
	case r == '1':
		return 'i'
	case r == '8':
		return 'b'
	case unicode.IsLetter(r) || unicode.IsDigit(r):
		return unicode.ToLower(r)
	default:
		return -1
	}
}

// RedeemLoginCode uses a code up and returns its user. Any other code is apierror.Unauthorized, as is
// one that came directly from a link without having been made for that.
func (s *Store) RedeemLoginCode(ctx context.Context, site, code string, directly bool) (*User, error) {
	return s.redeemLoginCode(ctx, site, code, "", directly)
}

// RedeemLoginForm is RedeemLoginCode for a form with a random value of its own, its attempt. That same
// form can be sent again within RepeatWindow.
func (s *Store) RedeemLoginForm(ctx context.Context, site, code, attempt string) (*User, error) {
	return s.redeemLoginCode(ctx, site, code, attempt, false)
}

func (s *Store) redeemLoginCode(ctx context.Context, site, code, attempt string, directly bool) (*User, error) {
	refusal := apierror.New(apierror.Unauthorized, "That code is wrong, has expired or was already used")
	code = strings.Map(asIssued, code)
	if !isBase32(code, loginCodeLength) {
		return nil, refusal
	}
	attempt = digest(cmp.Or(attempt, dynamo.NewMark()))
	unused := dynamo.Or(dynamo.Absent("used_by"), dynamo.Equal("used_by", attempt))
	usable := dynamo.And(dynamo.Above(dynamo.AttrTTL, s.now().Unix()), unused)
	if directly {
		usable = dynamo.And(usable, dynamo.Present(attrDirect))
	}
	used := dynamo.Attrs{"used_by": attempt, dynamo.AttrTTL: s.now().Add(RepeatWindow).Unix()}
	use := dynamo.Change{Set: used, If: usable}
	item, err := s.table.Update(ctx, loginKey(site, code), use)
	if errors.Is(err, dynamo.ErrCondition) {
		return nil, refusal
	}
	if err != nil {
		return nil, err
	}
	return s.User(ctx, site, item.String("user"))
}
