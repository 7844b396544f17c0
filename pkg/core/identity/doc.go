// Package identity knows who is calling: users, API keys, OAuth grants, sign-in codes, browser
// sessions and the operator's own JWTs.
//
// # Guarantees
//
// Credentials are random and stored only as hashes. Each names its site and its user, so checking
// one takes a single round trip, and a malformed one none. A new user or key works at once. A verified
// credential counts as fresh for four seconds, which bounds how long a revocation or a block can go
// unseen. An expiry holds at once, fresh or not. A code is redeemed once, and no write brings back what
// was revoked.
//
// Only in a flood of bad keys and tokens is a rejection repeated from memory, also for four seconds. One
// that the instance does not know then takes a second round trip.
//
// # Failure
//
// A refusal is an *apierror.Error. Storage's errors are returned plain: they say nothing about the
// credential, and renew no freshness. A write that the SDK sends twice counts once.
//
// An issuer that is slow or down refuses nobody whose signing key this instance has fetched in the
// last 24 hours. Anyone else gets apierror.BadGateway, never Unauthorized.
//
// Two things go on after the call that began them, and may be lost without harm: fetching an issuer's
// keys again, and noting a key's last use.
package identity
