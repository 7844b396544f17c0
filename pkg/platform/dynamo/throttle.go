package dynamo

import (
	"github.com/aws/aws-sdk-go-v2/aws/retry"
)

// IsThrottled reports whether DynamoDB has turned a call away for its load, after the SDK's attempts.
func IsThrottled(err error) bool {
	return retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool()
}
