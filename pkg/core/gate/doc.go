// Package gate is the one admission sequence, for REST and MCP alike:
//
//  1. Resolve the caller and the settings into facts, which never change (facts.go).
//  2. Plan: a pure function from the facts and the request to a denial or none, and a list of
//     charges (plan.go).
//  3. Reserve the idempotency key, the fingerprint and the queue slot of a write or task (accept.go).
//  4. Charge (charge.go). Where it can, that same write starts an immediate write (start.go).
//  5. Send, or queue (send.go).
//
// Reserving comes before charging so that a repeat, a held duplicate or a full queue spends no write
// budget, and cannot take it from the one request that should pass.
//
// # Facts from memory
//
// An instance trusts what it has read for four seconds. Stale facts are good enough to start a
// charge, and are read again in the same round trip. The request is then planned anew, and what was
// charged is put right. Nothing is refused or sent on stale facts.
//
// # On failure
//
// A refusal starts nothing. If storage does not answer in time, nothing runs, and the answer is
// apierror.Unavailable. Every error is an *apierror.Error, and comes with the Receipt so far.
package gate
