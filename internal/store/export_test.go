package store

import "time"

// Tests make as many attempts as users do, without the waits.
func init() { retryWaits = make([]time.Duration, len(retryWaits)) }
