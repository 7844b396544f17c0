// Package scale loads Weir's real handlers in virtual time, on a modelled table whose keys take only
// what DynamoDB's do. The race detector makes that ten times slower, so its tests are built without it.
package scale
