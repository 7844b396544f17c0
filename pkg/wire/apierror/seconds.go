package apierror

import "strconv"

// Seconds is a number of seconds as a message says it.
func Seconds(n int) string {
	if n == 1 {
		return "1 second"
	}
	return strconv.Itoa(n) + " seconds"
}
