package sources

import (
	"context"
	"io"
	"slices"

	"dayclose/internal/parquetfile"
	"dayclose/internal/table"
)

const parquetFormat = "parquet"

// A place in a Parquet file is the row group's number above the row's.
const groupShift = 32

func (f *file) describeParquet(ctx context.Context) error {
	if f.found != nil {
		return nil
	}
	data, err := f.path.Open(ctx)
	if err != nil {
		return err
	}
	defer data.Close()
	if f.parquet, err = parquetfile.Open(data, data.Size()); err != nil {
		return err
	}
	f.found = &description{format: parquetFormat, columns: f.parquet.Schema()}
	return nil
}

// A RowGroup is one of a Parquet input. Its rows can be copied without being decoded.
type RowGroup struct {
	Index int
	Rows  int64
	file  *file
}

// RowGroups lists the row groups of each part. It gives nil unless every part that
// has content is Parquet and has all of the columns.
func (in *Input) RowGroups(ctx context.Context, columns table.Schema) ([][]RowGroup, error) {
	if in.Format != parquetFormat && in.Format != "" {
		return nil, nil
	}
	described, err := in.describeAll(ctx)
	if err != nil {
		return nil, err
	}
	groups := make([][]RowGroup, len(in.Parts))
	for i, found := range described {
		if found.format == "" && !found.isJSON {
			continue
		}
		if found.format != parquetFormat || slices.ContainsFunc(columns, func(c table.Column) bool {
			return !slices.ContainsFunc(found.columns, func(has table.Column) bool { return has.Name == c.Name })
		}) {
			return nil, nil
		}
		groups[i] = in.Parts[i].reader.(*file).rowGroups()
	}
	return groups, nil
}

// InGroup splits the place of a row that was read from Parquet.
func (o Origin) InGroup() (group int, row int64) {
	return int(o.Place >> groupShift), int64(uint32(o.Place))
}

// Use opens the group's file for the length of a call.
func (g RowGroup) Use(ctx context.Context, use func(*parquetfile.File, io.ReaderAt) error) error {
	data, err := g.file.path.Open(ctx)
	if err != nil {
		return err
	}
	defer data.Close()
	return g.file.named(use(g.file.parquet, data))
}

func (f *file) rowGroups() []RowGroup {
	var groups []RowGroup
	for i, group := range f.parquet.Groups() {
		groups = append(groups, RowGroup{Index: i, Rows: group.Rows, file: f})
	}
	return groups
}

// A rowRange is a split of a Parquet file.
type rowRange struct {
	RowGroup
	from, to int64
	bytes    int64
}

// groupSplits divides only very large groups, since each piece has to find its first page.
func (f *file) groupSplits() []split {
	var splits []split
	groups := f.rowGroups()
	for _, group := range groups {
		pieces := min(16, group.Rows/400_000+1)
		for i := range pieces {
			splits = append(splits, rowRange{group, group.Rows * i / pieces, group.Rows * (i + 1) / pieces, f.Size / int64(len(groups)) / pieces})
		}
	}
	return splits
}

func (in *Input) rowSplits(rows []Origin) (splits []split) {
	for _, at := range rows {
		group, row := at.InGroup()
		splits = append(splits, rowRange{RowGroup: in.Parts[at.Part].reader.(*file).rowGroups()[group], from: row, to: row + 1})
	}
	return splits
}

// groupPieces serves a small Parquet file among files of another format.
func (f *file) groupPieces(ctx context.Context) pieces {
	groups := f.rowGroups()
	return func(s *scanner) (func() error, error) {
		if len(groups) == 0 {
			return nil, io.EOF
		}
		whole := rowRange{RowGroup: groups[0], to: groups[0].Rows}
		groups = groups[1:]
		return func() error { return whole.scan(ctx, s) }, nil
	}
}

func (r rowRange) part() *Part { return r.file.Part }

func (r rowRange) scan(ctx context.Context, s *scanner) error {
	defer s.advance(r.bytes)
	return r.Use(ctx, func(f *parquetfile.File, data io.ReaderAt) error {
		if err := s.startRows(r.file.found); err != nil {
			return err
		}
		request := s.requests[0]
		s.parquet.AbsentIsNull = request.AbsentIsNull
		if request.Shortcuts != nil {
			s.parquet.Shortcuts = request.Shortcuts(s.worker, r.Origin(0))
		}
		return s.parquet.Read(f, data, r.Index, r.from, r.to, request.Schema, request.Parser, func(row table.Row, index int64) error {
			return s.emitRow(ctx, row, r.Origin(index))
		})
	})
}

// Origin is where one of the group's rows is.
func (g RowGroup) Origin(row int64) Origin {
	return Origin{g.file.number, uint64(g.Index)<<groupShift | uint64(row)}
}
