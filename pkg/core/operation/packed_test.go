package operation

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// Stored records can be expanded only with the very words that they were compressed with.
func TestTheWordsOfStorageFormat2NeverChange(t *testing.T) {
	const want = "1038a1d31b12dc0dcb9f85d08395564bc8214ed3137ed8d91cc4581b47fa85a6"
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(recordWords))); got != want {
		t.Errorf("the words have changed: their hash is %s. Other words need a new storage format", got)
	}
}
