package auth

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/policy"
	"github.com/weir/weir/tests/harness"
)

type claims = map[string]any

func (p *provider) trusted() string {
	return fmt.Sprintf(`trusted_issuers:
  - {issuer: %[1]q, audience: reports, capabilities: [read]}
  - {issuer: %[1]q, audience: api, capabilities: [read, write], by_claim: [{claim: realm.roles, value: payer, can: [money]}]}
`, p.Issuer())
}

func (p *provider) signed(s *site, key jose.SigningKey, changes claims) string {
	s.t.Helper()
	all := claims{"iss": p.Issuer(), "aud": "api", "sub": "main/ann", "exp": s.Clock.Now().Add(time.Hour).Unix()}
	maps.Copy(all, changes)
	payload, err := json.Marshal(all)
	harness.Must(s.t, err)
	signer, err := jose.NewSigner(key, nil)
	harness.Must(s.t, err)
	signature, err := signer.Sign(payload)
	harness.Must(s.t, err)
	token, err := signature.CompactSerialize()
	harness.Must(s.t, err)
	return token
}

func signingKey(t *testing.T, pair *mockoidc.Keypair) jose.SigningKey {
	t.Helper()
	id, err := pair.KeyID()
	harness.Must(t, err)
	return jose.SigningKey{Algorithm: jose.RS256, Key: jose.JSONWebKey{Key: pair.PrivateKey, KeyID: id}}
}

func (p *provider) jwt(s *site, changes claims) string {
	s.t.Helper()
	return p.signed(s, signingKey(s.t, p.Keypair), changes)
}

func TestTheOperatorsJWTsWorkOnREST(t *testing.T) {
	p := newProvider(t)
	s := start(t, setup{main: p.trusted()})
	want(t, "requests at start", p.requests.Load(), 0)
	token, name := p.jwt(s, nil), p.Issuer()+"#main/ann"
	cost := s.Tap.Count(func() { wantStatus(t, s.as(token).Post("/write", "{}"), http.StatusOK) })
	for _, call := range cost.Calls {
		want(t, "writes only counters", !call.Write() || call.Touches("limit"), true)
	}
	want(t, "upstream", s.lastSent().Header.Get("X-Weir-User"), name)
	wantStatus(t, s.as(token).Post("/money", "{}"), http.StatusForbidden)
	wantStatus(t, s.as(p.jwt(s, claims{"realm": claims{"roles": []string{"payer"}}})).Post("/money", "{}"), http.StatusOK)
	wantStatus(t, s.as(p.jwt(s, claims{"aud": []string{"other", "reports"}})).Post("/write", "{}"), http.StatusForbidden)
	want(t, "on MCP", s.works(token), false)
	wantStatus(t, s.shop().as(token).Get("/read"), http.StatusUnauthorized)

	s.block(name, true)
	wantStatus(t, s.as(token).Get("/read"), http.StatusForbidden)
	s.block(name, false)
	wantStatus(t, s.as(token).Post("/write", "{}"), http.StatusOK)
	_, err := s.App.Identity.ChangeUser(t.Context(), s.name, name, identity.UserChange{Can: &[]policy.Right{policy.Read}})
	harness.Must(t, err)
	s.Clock.Advance(propagation)
	wantStatus(t, s.as(token).Post("/write", "{}"), http.StatusForbidden)
	s.Clock.Advance(time.Hour)
	wantStatus(t, s.as(token).Get("/read"), http.StatusUnauthorized)
}

func TestBadJWTsAreRefusedWithoutHammeringTheIssuer(t *testing.T) {
	p := newProvider(t)
	s := start(t, setup{main: p.trusted()})
	stranger, err := mockoidc.RandomKeypair(2048)
	harness.Must(t, err)
	unknownKey := p.signed(s, signingKey(t, stranger), nil)
	stranger.Kid, err = p.Keypair.KeyID()
	harness.Must(t, err)
	good, encode := strings.Split(p.jwt(s, nil), "."), base64.RawURLEncoding.EncodeToString
	for name, token := range map[string]string{
		"audience": p.jwt(s, claims{"aud": "other"}), "no audience": p.jwt(s, claims{"aud": nil}),
		"issuer": p.jwt(s, claims{"iss": p.Issuer() + "/"}), "no subject": p.jwt(s, claims{"sub": ""}),
		"long subject": p.jwt(s, claims{"sub": strings.Repeat("x", 256)}), "no expiry": p.jwt(s, claims{"exp": 0}),
		"unprintable subject": p.jwt(s, claims{"sub": "ann\r\n"}),
		"not yet":             p.jwt(s, claims{"nbf": s.Clock.Now().Add(time.Minute).Unix()}),
		"unknown key":         unknownKey, "forged": p.signed(s, signingKey(t, stranger), nil),
		"symmetric": p.signed(s, jose.SigningKey{Algorithm: jose.HS256, Key: p.Keypair.PublicKey.N.Bytes()}, nil),
		"unsigned":  encode([]byte(`{"alg":"none"}`)) + "." + good[1] + ".", "nonsense": "a.b.c",
	} {
		want(t, name, s.as(token).Get("/read").Status, http.StatusUnauthorized)
	}
	want(t, "one discovery and one key set", p.requests.Load(), 2)
	want(t, "sent", s.upstream.Count(), 0)
}

func TestAnIssuersOutageIsNotABadCredential(t *testing.T) {
	p := newProvider(t)
	s := start(t, setup{main: p.trusted()})
	read := func(status int) harness.Reply {
		t.Helper()
		return wantStatus(t, s.as(p.jwt(s, nil)).Get("/read"), status)
	}
	p.down.Store(true)
	read(http.StatusBadGateway)
	want(t, "Retry-After", read(http.StatusBadGateway).Header.Get("Retry-After"), "10")
	want(t, "tries", p.requests.Load(), 1)

	p.down.Store(false)
	s.Clock.Advance(10 * time.Second)
	read(http.StatusOK)
	p.down.Store(true)
	s.Clock.Advance(time.Hour)
	read(http.StatusOK) // on the keys that it has
	s.Clock.Advance(24 * time.Hour)
	read(http.StatusBadGateway)

	old := p.jwt(s, nil)
	rotated, err := mockoidc.RandomKeypair(2048)
	harness.Must(t, err)
	p.Keypair = rotated
	p.down.Store(false)
	s.Clock.Advance(10 * time.Second)
	read(http.StatusOK)
	wantStatus(t, s.as(old).Get("/read"), http.StatusUnauthorized)
}

func TestAHangingIssuerStopsNobodyWhoseKeyIsKnown(t *testing.T) {
	p := newProvider(t)
	s := start(t, setup{main: p.trusted()})
	wantStatus(t, s.as(p.jwt(s, nil)).Get("/read"), http.StatusOK)
	p.hanging.Store(true)
	s.Clock.Advance(time.Hour)
	for range 3 {
		wantStatus(t, s.as(p.jwt(s, nil)).Get("/read"), http.StatusOK)
		s.Clock.Advance(10 * time.Second)
	}
}
