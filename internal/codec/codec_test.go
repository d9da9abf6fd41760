package codec

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"dayclose/internal/usage"
)

var rows = []byte(strings.Repeat("1,loan,100.00\n", 40))

// rowsInBzip2 was made by the bzip2 library; Go has no writer.
const rowsInBzip2 = "425a68393141592653594c482bf40000b3d9000010000560002005a000508326202954d36a64f44e0982685582684d8982744f04e09d13f1772453850904c482bf40"

func written[W io.WriteCloser](open func(io.Writer) W) []byte {
	var file bytes.Buffer
	w := open(&file)
	_, _ = w.Write(rows)
	_ = w.Close()
	return file.Bytes()
}

// hadoopBlock frames raw as one block of several chunks.
func hadoopBlock(kind Kind, raw []byte) []byte {
	block := binary.BigEndian.AppendUint32(nil, uint32(len(raw)))
	for piece := range slices.Chunk(raw, 200) {
		chunk := snappy.Encode(nil, piece)
		if kind == HadoopLZ4 {
			chunk = make([]byte, lz4.CompressBlockBound(len(piece)))
			size, _ := lz4.CompressBlock(piece, chunk, nil)
			chunk = chunk[:size]
		}
		block = append(binary.BigEndian.AppendUint32(block, uint32(len(chunk))), chunk...)
	}
	return block
}

func compressedFiles() map[string][]byte {
	bz2, _ := hex.DecodeString(rowsInBzip2)
	return map[string][]byte{
		"gzip-without-suffix": written(gzip.NewWriter),
		"a.bz2":               bz2,
		"a.deflate":           written(zlib.NewWriter),
		"a.zst":               written(func(w io.Writer) *zstd.Encoder { z, _ := zstd.NewWriter(w); return z }),
		"hadoop.snappy":       hadoopBlock(HadoopSnappy, rows),
		"hadoop.lz4":          hadoopBlock(HadoopLZ4, rows),
		"stream.snappy":       written(snappy.NewBufferedWriter),
		"frame.lz4":           written(lz4.NewWriter),
	}
}

func decompress(kind Kind, source io.Reader) ([]byte, error) {
	r, err := NewReader(kind, source)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func TestCompressedFiles(t *testing.T) {
	for name, file := range compressedFiles() {
		t.Run(name, func(t *testing.T) {
			kind, err := Sniff(name, file)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := decompress(kind, bytes.NewReader(slices.Repeat(file, 2))); err != nil || !bytes.Equal(got, slices.Repeat(rows, 2)) {
				t.Errorf("two joined files give %d bytes, %v", len(got), err)
			}
			outage := fmt.Errorf("connection lost: %w", io.ErrUnexpectedEOF)
			for size := 1; size < 2*len(file); size++ {
				cut := slices.Repeat(file, 2)[:size]
				if _, err := decompress(kind, io.MultiReader(bytes.NewReader(cut), iotest.ErrReader(outage))); err != outage {
					t.Errorf("an outage after %d bytes gives %v", size, err)
				}
				if size == len(file) || strings.HasPrefix(name, "stream") {
					continue // Snappy's stream format has no end mark
				}
				if _, err := decompress(kind, bytes.NewReader(cut)); !errors.Is(err, ErrCutOff) && (size >= 4 || err == nil) {
					t.Errorf("%d bytes of twice %d give %v", size, len(file), err)
				}
			}
		})
	}
}

func TestHadoopsOwnFiles(t *testing.T) {
	const sample = "../../testdata/captures/codecs/sample.json"
	want, _ := os.ReadFile(sample)
	for _, suffix := range []string{".gz", ".bz2", ".deflate", ".snappy", ".lz4"} {
		file, readErr := os.ReadFile(sample + suffix)
		kind, sniffErr := Sniff(sample+suffix, file)
		got, err := decompress(kind, bytes.NewReader(file))
		if err = errors.Join(readErr, sniffErr, err); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: %d bytes of %d, %v", suffix, len(got), len(want), err)
		}
	}
}

func TestDamageIsReported(t *testing.T) {
	file := written(gzip.NewWriter)
	file[len(file)-6]++
	if _, err := decompress(Gzip, bytes.NewReader(file)); !strings.Contains(fmt.Sprint(err), "gzip data is damaged") {
		t.Error(err)
	}
	if _, err := decompress(HadoopSnappy, bytes.NewReader(rows)); !strings.Contains(fmt.Sprint(err), "past the limit") {
		t.Error(err)
	}
}

func TestSniff(t *testing.T) {
	for _, c := range []struct{ name, head, want string }{
		{"000000_0", "PAR1\x15\x04", "Parquet"},
		{"a.snappy.parquet", "PAR1\x15\x04", "Parquet"},
		{"a.snappy", "PAR1\x15\x04", "Parquet"},
		{"part-m-00000", "Obj\x01\x04\x16avro", "Avro"},
		{"a.snappy", "\x00\x00\x00\x00", "Snappy"},
		{"part-m-00000", "", "text"},
		{"unpacked.gz", "1,loan,100.00\n", "text"},
		{"a", "PAR1,ORC\n", "text"},
		{"a", "ORCHARD\x01\xbc\xd7\n", "text"},
		{"a", "SEQ\x01id\n", "text"},
		{"a", "x\x01y\n", "text"},
		{"a.gz", "", "cut off"},
		{"000000_0", "ORC\x11\x00\x00\n\x06", "ORC file, which dayclose does not read: read the Hive table with --engine spark and hive://db.table"},
		{"FlumeData.1", "SEQ\x06!org.apache", "SequenceFile"},
		{"a.lzo", "\x89LZO\x00\r\n\x1a\n", "LZO"},
		{"a.lzo_deflate", "\x00\x00\x01\x00", "LZO"},
		{"a.csv", "PK\x03\x04\x14\x00", "xlsx"},
	} {
		kind, err := Sniff(c.name, []byte(c.head))
		if err == nil && kind.String() != c.want || err != nil && (c.want == "text" || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s %q: %v, %v", c.name, c.head, kind, err)
		}
	}
}

func TestText(t *testing.T) {
	for _, c := range []struct{ encoding, file, want string }{
		{"", "\xef\xbb\xbf1,甲", "1,甲"},
		{"", "\xff\xfe1\x00\x32\x75\xfd\xff", "1甲\ufffd"},
		{"gbk", "\xfe\xff\x001\x75\x32", "1甲"},
		{"GBK", "1,\xbc\xd7\x95\x5c", "1,甲昞"},
		{"gbk", "1,正常还款", "1,正常还款"},
		{"utf-16le", "1\x00", "1"},
		{"latin1", "\x80\xe9", "€é"},
		{"utf8mb4", "\xbc", "\xbc"},
		{"gbk", "1\n2\n\xbc\n", "line 3 is not gbk text: check --encoding"},
		{"", "\xff\xfe1\x00\x32", "line 1 is not utf-16le text: check --encoding"},
	} {
		r, err := Text(iotest.OneByteReader(strings.NewReader(c.file)), c.encoding)
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(r)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%s %q: %q", c.encoding, c.file, got)
		}
	}
	if _, err := Text(strings.NewReader(""), "klingon"); !usage.Is(err) {
		t.Error(err)
	}
}

func TestTextKeepsTheSourcesError(t *testing.T) {
	for _, encoding := range []string{"", "gbk"} {
		r, _ := Text(io.MultiReader(strings.NewReader("1,\xbc"), iotest.ErrReader(ErrCutOff)), encoding)
		if _, err := io.ReadAll(r); !errors.Is(err, ErrCutOff) {
			t.Errorf("%q: %v", encoding, err)
		}
	}
}

func FuzzHadoopBlocks(f *testing.F) {
	f.Add(hadoopBlock(HadoopSnappy, rows))
	f.Add(hadoopBlock(HadoopLZ4, rows))
	f.Add([]byte{0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, kind := range []Kind{HadoopSnappy, HadoopLZ4} {
			_, _ = decompress(kind, bytes.NewReader(data)) // as a file, it must not panic
			if got, err := decompress(kind, bytes.NewReader(hadoopBlock(kind, data))); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%v: %q, %v", kind, got, err)
			}
		}
	})
}
