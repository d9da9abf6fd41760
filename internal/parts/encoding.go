// Package parts writes rows as the part files of a Hive partition, in Parquet or Hive's text.
package parts

import (
	"dayclose/internal/clock"
	"dayclose/internal/parquetfile"
	"dayclose/internal/table"
)

// The values of --format and --time-encoding.
const (
	Parquet = "parquet"
	Text    = "text"
	Int96   = "int96"
)

// An Encoding says how parts are written. The zero value is Parquet with times as text.
type Encoding struct {
	Format       string      // Parquet or Text
	TimeEncoding string      // Text or Int96
	Zone         *clock.Zone // needed for Int96 in Parquet
	Buffer       int         // about the most bytes that one Writer holds; 32 MiB if zero
}

// Suffix ends a part's name.
func (e Encoding) Suffix() string {
	if e.Format == Text {
		return ".txt"
	}
	return ".parquet"
}

// HiveType is the type that a Hive table over such parts gives a column.
func (e Encoding) HiveType(t *table.Type) string {
	return parquetfile.HiveType(t, e.TimeEncoding == Int96)
}
