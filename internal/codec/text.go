package codec

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"dayclose/internal/usage"
)

const utf8Name = "utf-8"

var (
	byteOrderMarks = map[string]string{"\xef\xbb\xbf": utf8Name, "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be"}
	// The names that MySQL and Windows use, where the WHATWG's list lacks them.
	encodingAliases = map[string]string{
		"": utf8Name, "utf8mb3": utf8Name, "utf8mb4": utf8Name, "utf-8-sig": utf8Name, "cp936": "gbk", "ms936": "gbk", "cp932": "shift_jis",
		"cp950": "big5", "utf16": "utf-16be", "utf16le": "utf-16le", "utf16be": "utf-16be",
	}
)

// Text returns r as UTF-8 without a byte-order mark. encoding is the value of --encoding,
// or "" for UTF-8, which is passed on unchecked. A byte-order mark overrides it, and so does
// text that is plainly UTF-8. Bytes that the encoding lacks are an error, not U+FFFD.
func Text(r io.Reader, encoding string) (io.Reader, error) {
	name := strings.ToLower(encoding)
	name = cmp.Or(encodingAliases[name], name)
	charset, err := htmlindex.Get(name)
	if err != nil {
		return nil, usage.Errorf("--encoding %s is not an encoding such as utf-8, gbk, gb18030, big5, latin1 or utf-16le", encoding)
	}
	buffered := bufio.NewReaderSize(&watchedReader{Reader: r}, 64<<10)
	head, _ := buffered.Peek(buffered.Size()) // the next read repeats the error
	for mark, marked := range byteOrderMarks {
		if bytes.HasPrefix(head, []byte(mark)) {
			charset, _ = htmlindex.Get(marked)
			_, _ = buffered.Discard(len(mark))
		}
	}
	if name, _ = htmlindex.Name(charset); name == utf8Name || isPlainlyUTF8(head) {
		return buffered, nil
	}
	replacement, _ := charset.NewEncoder().Bytes([]byte("\ufffd")) // nothing, in most encodings
	return transform.NewReader(buffered, &strictDecoder{Transformer: charset.NewDecoder(), name: name, replacement: replacement}), nil
}

// isPlainlyUTF8 guards the files that a run's one --encoding was not meant for: most
// Chinese UTF-8 would decode as GBK, into nonsense. The reverse all but never happens.
func isPlainlyUTF8(head []byte) bool {
	head = trimCutRune(head)
	const enough = 4 // continuation bytes: two Chinese characters
	return utf8.Valid(head) && len(head)-utf8.RuneCount(head) >= enough && bytes.ContainsFunc(head, func(r rune) bool { return r >= 0x800 })
}

// A strictDecoder fails where the library would put U+FFFD for bytes that it cannot read.
type strictDecoder struct {
	transform.Transformer
	name        string
	replacement []byte // how the encoding spells a U+FFFD that is really in the text
	lines       int
}

func (s *strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = s.Transformer.Transform(dst, src, atEOF)
	made := bytes.Count(dst[:written], []byte("\ufffd"))
	if made > 0 && (len(s.replacement) == 0 || made > bytes.Count(src[:read], s.replacement)) {
		good, _, _ := bytes.Cut(dst[:written], []byte("\ufffd"))
		return len(good), read, fmt.Errorf("line %d is not %s text: check --encoding", s.lines+bytes.Count(good, []byte("\n"))+1, s.name)
	}
	s.lines += bytes.Count(dst[:written], []byte("\n"))
	return written, read, err
}
