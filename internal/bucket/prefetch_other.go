//go:build !amd64

package bucket

func prefetch(*byte) {}
