// Package codec tells what kind of file some bytes begin, and undoes compression and text encodings.
package codec

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Kind is a file's outermost format.
type Kind uint8

// The kinds that dayclose reads.
const (
	Plain Kind = iota
	Parquet
	Avro
	Gzip
	Bzip2
	Zlib
	Zstd
	HadoopSnappy
	HadoopLZ4
)

func (k Kind) String() string {
	return [...]string{"text", "Parquet", "Avro", "gzip", "bzip2", "deflate", "zstd", "Snappy", "LZ4"}[k]
}

// Compressed reports whether NewReader has something to undo.
func (k Kind) Compressed() bool { return k >= Gzip }

// ErrCutOff marks a file that ends before its format says it should.
var ErrCutOff = errors.New("the file is cut off, or still being written: copy or extract it again")

const (
	snappyStreamMagic = "\xff\x06\x00\x00sNaPpY"
	lz4FrameMagic     = "\x04\x22\x4d\x18"

	useSpark = "read the Hive table with --engine spark and hive://db.table, or store it as Parquet or text"
	unpack   = "unpack it, or compress each file with gzip or zstd"
)

var (
	magics = map[string]Kind{
		"\x1f\x8b": Gzip, "\x28\xb5\x2f\xfd": Zstd, "\x50\x2a\x4d\x18": Zstd, "\x78\x9c": Zlib, snappyStreamMagic: HadoopSnappy, lz4FrameMagic: HadoopLZ4,
	}
	// Text could begin with these too.
	wordMagics = map[string]Kind{"PAR1": Parquet, "Obj\x01": Avro}
	bzip2Magic = regexp.MustCompile(`^BZh[1-9](1AY&SY|\x17rE8P)`)

	// These formats have no magic, or none that text could not have.
	suffixes = map[string]Kind{".deflate": Zlib, ".snappy": HadoopSnappy, ".lz4": HadoopLZ4}
	// No whole file of these formats is shorter than its magic.
	neverTiny = map[string]bool{".gz": true, ".bz2": true, ".zst": true, ".parquet": true, ".avro": true}

	refusals = []struct{ magic, suffix, format, advice string }{
		{"ORC", ".orc", "an ORC file", useSpark},
		{"SEQ", "", "a SequenceFile", useSpark},
		{"RCF\x01", "", "an RCFile", useSpark},
		{"\x89LZO", ".lzo", "an LZO file", "decompress it with lzop -d, or write it with gzip, Snappy or zstd"},
		{"", ".lzo_deflate", "an LZO file", "write it with gzip, Snappy or zstd"},
		{"PARE", "", "an encrypted Parquet file", useSpark},
		{"PK\x03\x04", ".xlsx", "an xlsx workbook or a zip archive", `save the sheet as "CSV UTF-8", or unpack the archive`},
		{"\xd0\xcf\x11\xe0", "", "an xls workbook", `save the sheet as "CSV UTF-8"`},
		{"\xfd7zXZ", "", "an xz file", unpack},
		{"7z\xbc\xaf", "", "a 7z archive", unpack},
		{"Rar!\x1a", "", "a RAR archive", unpack},
	}
)

// Sniff tells a file's kind from its first bytes, of which 512 are enough, and from its
// name where the format has no magic. It refuses the formats that it knows and cannot read.
func Sniff(name string, head []byte) (Kind, error) {
	head = head[:min(len(head), 512)]
	suffix, binary := strings.ToLower(path.Ext(name)), !isText(head)
	for magic, kind := range magics {
		if bytes.HasPrefix(head, []byte(magic)) {
			return kind, nil
		}
	}
	if kind, ok := wordMagics[string(head[:min(len(head), 4)])]; ok && (binary || len(head) == 4) {
		return kind, nil
	}
	if bzip2Magic.Match(head) {
		return Bzip2, nil
	}
	for _, r := range refusals {
		if binary && (r.magic != "" && bytes.HasPrefix(head, []byte(r.magic)) && !isWords(head[len(r.magic):]) || r.suffix != "" && suffix == r.suffix) {
			return Plain, fmt.Errorf("it is %s, which dayclose does not read: %s", r.format, r.advice)
		}
	}
	if len(head) > 262 && string(head[257:262]) == "ustar" && binary {
		return Plain, fmt.Errorf("it is a tar archive, which dayclose does not read: %s", unpack)
	}
	if neverTiny[suffix] && len(head) < 10 {
		return Plain, ErrCutOff
	}
	if len(head) == 0 {
		return Plain, nil
	}
	return suffixes[suffix], nil
}

// isText allows a character that the end of the head cuts in two.
func isText(head []byte) bool { return isWords(head) && utf8.Valid(trimCutRune(head)) }

// isWords reports whether the head is free of control characters, as text is in any encoding but UTF-16.
func isWords(head []byte) bool {
	return !bytes.ContainsFunc(head, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\r\n\x01", r) })
}

func trimCutRune(text []byte) []byte {
	for cut := 1; cut < utf8.UTFMax && cut <= len(text); cut++ {
		if tail := text[len(text)-cut:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			return text[:len(text)-cut]
		}
	}
	return text
}
