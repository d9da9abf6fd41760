// Package natural orders text as people number things: part_9 before part_10.
package natural

import "cmp"

// Compare compares runs of digits as numbers and all else byte by byte.
func Compare[Text ~string | ~[]byte](a, b Text) int {
	same := 0 // up to a number's start at most
	for i := 0; i < len(a) && i < len(b) && a[i] == b[i]; i++ {
		if a[i]-'0' > 9 {
			same = i + 1
		}
	}
	for a, b = a[same:], b[same:]; len(a) > 0 && len(b) > 0; {
		x, xSize := number(a)
		y, ySize := number(b)
		if xSize == 0 || ySize == 0 {
			x, y, xSize, ySize = a[:1], b[:1], 1, 1
		}
		if len(x) != len(y) {
			return cmp.Compare(len(x), len(y))
		}
		for i := range len(x) {
			if x[i] != y[i] {
				return cmp.Compare(x[i], y[i])
			}
		}
		a, b = a[xSize:], b[ySize:]
	}
	return cmp.Compare(len(a), len(b))
}

// number returns the digits that text begins with, less leading zeros, and how many there were in all.
func number[Text ~string | ~[]byte](text Text) (digits Text, size int) {
	start := 0
	for ; size < len(text) && text[size]-'0' <= 9; size++ {
		if start == size && text[size] == '0' {
			start++
		}
	}
	return text[start:size], size
}
