package bucket

// prefetch starts to load the three cache lines after at, without waiting. It cannot fault.
//
//go:noescape
func prefetch(at *byte)
