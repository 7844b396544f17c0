package auth

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAnEditorRegistersItsOwnScheme(t *testing.T) {
	s := start(t, setup{})
	const own = "cursor://editor.example/oauth/callback"
	c, ann := s.client("Editor", own, "https://editor.example/callback"), s.signedIn("ann")
	wantText(t, ann.open(c.authorizeURL("redirect_uri", own)), own, "a program on your computer")
	back := ann.submit("decision", "allow")
	want(t, "returns to the editor", strings.HasPrefix(back.Header.Get("Location"), own+"?"), true)
	want(t, "works", s.works(c.issued(c.exchange(c.answer(back).Get("code"), "redirect_uri", own)).access), true)
}

func TestBadRegistrationsNameTheirFault(t *testing.T) {
	c := client{site: start(t, setup{})}
	for _, uris := range [][]string{
		nil, {callback, "javascript:alert(1)"}, {"data:text/html,hello"}, {"http://app.example/callback"},
		{"https://app.example/#fragment"}, slices.Repeat([]string{callback}, 21),
	} {
		c.wantRefusal(c.register(map[string]any{"redirect_uris": uris}), "invalid_redirect_uri")
	}
	for field, value := range map[string]any{
		"token_endpoint_auth_method": "private_key_jwt", "grant_types": []string{"client_credentials"},
		"response_types": []string{"token"}, "client_name": 7, "logo_uri": strings.Repeat("x", 17<<10),
	} {
		c.wantRefusal(c.register(map[string]any{"redirect_uris": []string{callback}, field: value}), "invalid_client_metadata")
	}
	c.wantRefusal(c.as("").Post("/oauth/register", "{"), "invalid_client_metadata")
}

func TestAConfidentialClientMustAuthenticate(t *testing.T) {
	s := start(t, setup{})
	registered := s.register(map[string]any{"redirect_uris": []string{callback}, "token_endpoint_auth_method": "client_secret_basic"})
	wantText(t, registered, `"client_secret_expires_at":0`)
	c := client{s, registered.String("client_id"), registered.String("client_secret")}
	code := c.code(s.signedIn("ann"))
	c.wantRefusal(c.exchange(code, "client_secret", ""), "invalid_client")
	c.wantRefusal(c.exchange(code, "client_secret", "wrong"), "invalid_client")
	issued := c.issued(c.exchange(code))
	c.wantRefusal(c.refresh(issued.refresh, "client_id", "", "client_secret", ""), "invalid_client")

	basic := func(secret string) (reply http.Header, status int) {
		form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {issued.refresh}}
		r := s.as("").With("Content-Type", formType).
			With("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(c.id+":"+secret))).Post("/oauth/token", form.Encode())
		return r.Header, r.Status
	}
	header, status := basic("wrong")
	want(t, "wrong secret", status, http.StatusUnauthorized)
	want(t, "challenge", header.Get("WWW-Authenticate"), `Basic realm="weir"`)
	_, status = basic(c.secret)
	want(t, "right secret", status, http.StatusOK)

	c.wantRefusal(c.exchange(code, "client_secret", "wrong"), "invalid_client")
	c.issued(c.refresh(issued.refresh)) // that replay revoked nothing
	c.wantRefusal(c.exchange("malformed", "client_secret", "wrong"), "invalid_client")
}

func TestOnlyARegistrationInUseIsKept(t *testing.T) {
	s := start(t, setup{})
	used, unused := s.client("Used"), s.client("Unused")
	used.connect(s.signedIn("ann"))
	s.Clock.Advance(31 * 24 * time.Hour)
	ann := s.signedIn("ann")
	want(t, "used", s.works(used.connect(ann).access), true)
	wantText(t, wantStatus(t, ann.open(unused.authorizeURL()), http.StatusBadRequest), "its registration has expired")
}
