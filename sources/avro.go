package sources

import (
	"context"
	"io"

	"dayclose/internal/avrofile"
	"dayclose/internal/table"
)

func (f *file) openAvro(o *opened) (err error) {
	if o.avro, err = avrofile.Open(o.Reader); err == nil && f.found == nil {
		f.found = &description{format: "avro", columns: o.avro.Schema}
	}
	return err
}

// avroPieces hands out a file's blocks.
func (f *file) avroPieces(ctx context.Context, reader *avrofile.Reader) pieces {
	return func(s *scanner) (func() error, error) {
		block, err := reader.Next()
		if err == io.EOF {
			return nil, err
		}
		return func() error { return f.named(f.decodeAvro(ctx, s, reader, block)) }, f.named(err)
	}
}

func (f *file) decodeAvro(ctx context.Context, s *scanner, reader *avrofile.Reader, block avrofile.Block) (err error) {
	if s.avroFile != f {
		request := s.requests[0]
		if s.avro, err = reader.Bind(request.Schema, request.Parser, request.AbsentIsNull); err != nil {
			return err
		}
		s.avroFile = f
	}
	if err := s.startRows(f.found); err != nil {
		return err
	}
	return s.avro.Decode(block, func(row table.Row, number int64) error {
		return s.emitRow(ctx, row, Origin{f.number, uint64(number - 1)})
	})
}
