package auth

import (
	"html"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"

	"github.com/weir/weir/tests/harness"
)

const formType = "application/x-www-form-urlencoded"

// visitor does over plain HTTP what a browser does: it keeps cookies, follows redirects to anywhere
// but the client, and submits forms.
type visitor struct {
	*site
	jar     *cookiejar.Jar
	header  http.Header
	address *url.URL
	page    harness.Reply
}

func (s *site) visitor() *visitor {
	jar, err := cookiejar.New(nil)
	harness.Must(s.t, err)
	return &visitor{site: s, jar: jar, header: http.Header{"Accept": {"text/html"}}}
}

func (s *site) loginCode(user string) string {
	s.t.Helper()
	code, _, err := s.App.Identity.CreateLoginCode(s.t.Context(), s.name, user, "")
	harness.Must(s.t, err)
	return code
}

// signedIn returns the browser of a user, who is created with all rights but admin if need be.
func (s *site) signedIn(user string) *visitor {
	s.t.Helper()
	s.user(user, everything)
	v := s.visitor()
	wantStatus(s.t, v.send(http.MethodPost, s.url+"/oauth/sign-in", url.Values{"code": {s.loginCode(user)}}), http.StatusSeeOther)
	return v
}

// send makes one request.
func (v *visitor) send(method, address string, form url.Values) harness.Reply {
	v.t.Helper()
	target, err := url.Parse(address)
	harness.Must(v.t, err)
	if v.address != nil {
		target = v.address.ResolveReference(target)
	}
	client := harness.Client{T: v.t, Header: v.header.Clone()}
	for _, cookie := range v.jar.Cookies(target) {
		client.Header.Add("Cookie", cookie.String())
	}
	v.address, v.page = target, client.With("Content-Type", formType).Do(method, target.String(), form.Encode())
	v.jar.SetCookies(target, (&http.Response{Header: v.page.Header}).Cookies())
	return v.page
}

func (v *visitor) follow() harness.Reply {
	v.t.Helper()
	for range 8 {
		location := v.page.Header.Get("Location")
		if !strings.HasPrefix(location, "/") && !strings.HasPrefix(location, "http://127.0.0.1:") {
			break
		}
		v.send(http.MethodGet, location, nil)
	}
	return v.page
}

func (v *visitor) open(address string) harness.Reply {
	v.t.Helper()
	v.send(http.MethodGet, address, nil)
	return v.follow()
}

var (
	formPattern  = regexp.MustCompile(`(?s)<main>.*<form method="post"(?: action="([^"]*)")?>(.*)</form>`)
	fieldPattern = regexp.MustCompile(`<input [^>]*name="([^"]*)" value="([^"]*)"([^>]*)>`)
)

// form returns where the page's form goes, and its fields as they stand.
func (v *visitor) form() (action string, fields url.Values) {
	v.t.Helper()
	form := formPattern.FindStringSubmatch(v.page.Body)
	if form == nil {
		v.t.Fatalf("no form on the page (%d): %s", v.page.Status, content(v.page))
	}
	fields = url.Values{}
	for _, field := range fieldPattern.FindAllStringSubmatch(form[2], -1) {
		if !strings.Contains(field[3], "disabled") {
			fields.Add(field[1], html.UnescapeString(field[2]))
		}
	}
	return html.UnescapeString(form[1]), fields
}

// submit sends the page's form with those changes, as name and value.
func (v *visitor) submit(changes ...string) harness.Reply {
	v.t.Helper()
	action, fields := v.form()
	v.send(http.MethodPost, action, changed(fields, changes...))
	return v.follow()
}

// changed sets parameters, given as name and value. An empty value removes one.
func changed(parameters url.Values, changes ...string) url.Values {
	for i := 0; i < len(changes); i += 2 {
		if parameters.Set(changes[i], changes[i+1]); changes[i+1] == "" {
			parameters.Del(changes[i])
		}
	}
	return parameters
}
