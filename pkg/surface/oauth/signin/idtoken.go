package signin

import (
	"context"
	"errors"
	"net/http"

	"golang.org/x/oauth2"

	"github.com/weir/weir/pkg/core/identity"
	"github.com/weir/weir/pkg/surface/request"
	"github.com/weir/weir/pkg/surface/web"
	"github.com/weir/weir/pkg/wire/apierror"
)

// askProvider returns the verified claims of the person whom the provider has signed in.
func (p *Pages) askProvider(r *http.Request, a attempt) (identity.Claims, error) {
	ctx, cancel := context.WithTimeout(web.WithoutStorageDeadline(r), providerTimeout)
	defer cancel()
	config, err := p.providerConfig(ctx)
	if err != nil {
		return nil, err
	}
	settings := request.From(ctx).Site.SignIn
	query := r.URL.Query()
	if query.Has("iss") && query.Get("iss") != settings.Issuer {
		return nil, apierror.New(apierror.BadRequest, "This answer is from another provider than this site's")
	}
	token, err := p.exchangeCode(ctx, config, query.Get("code"), a.derive("verifier"))
	if err != nil {
		return nil, err
	}
	idToken, _ := token.Extra("id_token").(string)
	claims, _, err := p.Identity.Issuer(settings.Issuer, "").Verify(ctx, idToken, settings.ClientID)
	if err != nil {
		return nil, err
	}
	party := claims.Text("azp")
	forOtherClient := claims["aud"] == nil || party != "" && party != settings.ClientID
	if claims.Text("nonce") != a.derive("nonce") || forOtherClient {
		return nil, apierror.New(apierror.Unauthorized, "The provider's ID token was issued for another sign-in")
	}
	return p.withUserInfo(ctx, claims, token)
}

// exchangeCode trades the provider's code for its tokens, which are not yet verified.
func (p *Pages) exchangeCode(
	ctx context.Context, config *oauth2.Config, code, verifier string,
) (*oauth2.Token, error) {
	secret, err := p.Secrets.Expand(ctx, request.From(ctx).Site.SignIn.ClientSecret)
	if err != nil {
		return nil, &apierror.Error{
			Kind:    apierror.Internal,
			Message: "The secret for the sign-in provider is not available",
			Cause:   err,
		}
	}
	config.ClientSecret = secret
	if secret == "" {
		config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	token, err := config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if answer, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
		// Providers repeat codes and secrets in their descriptions, so those stay out of the log.
		err = errors.New(answer.Response.Status + " " + answer.ErrorCode)
	}
	if err != nil {
		return nil, &apierror.Error{
			Kind:    apierror.BadGateway,
			Message: "The provider did not confirm the sign-in. Start again",
			Cause:   err,
		}
	}
	return token, nil
}
