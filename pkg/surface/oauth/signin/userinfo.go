package signin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"golang.org/x/oauth2"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/wire/apierror"
)

const maxUserInfoBytes = 1 << 20

var errNoUserInfo = errors.New("the provider gives this client no UserInfo as JSON")

// withUserInfo completes an ID token that lacks a claim of the policy, as Okta's do. An outage fails
// the sign-in, which would otherwise take rights away from the person's connected clients.
func (p *Pages) withUserInfo(
	ctx context.Context, claims identity.Claims, token *oauth2.Token,
) (identity.Claims, error) {
	settings := request.From(ctx).Site.SignIn
	provider, err := p.Identity.Issuer(settings.Issuer, "").Provider(ctx)
	if err != nil || provider.UserInfoEndpoint() == "" || !claims.Lacks(settings) {
		return claims, err
	}
	info, err := fetchUserInfo(ctx, provider.UserInfoEndpoint(), token)
	if errors.Is(err, errNoUserInfo) {
		p.Log.WarnContext(ctx, "a sign-in has only the claims of its ID token", "error", err)
		return claims, nil
	}
	if err != nil {
		const message = "The provider did not give your profile. Start again"
		return nil, &apierror.Error{Kind: apierror.BadGateway, Message: message, Cause: err}
	}
	return claims.WithUserInfo(info), nil
}

// fetchUserInfo is not go-oidc's, whose errors quote the answer and do not tell a refusal from an outage.
func fetchUserInfo(ctx context.Context, endpoint string, token *oauth2.Token) (info identity.Claims, _ error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint, nil)
	if err != nil {
		return nil, err
	}
	token.SetAuthHeader(r)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		return nil, errors.New("UserInfo answered " + response.Status)
	}
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") == "application/jwt" {
		return nil, fmt.Errorf("%w: status %d", errNoUserInfo, response.StatusCode)
	}
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxUserInfoBytes))
	decoder.UseNumber()
	err = decoder.Decode(&info)
	return info, err
}
