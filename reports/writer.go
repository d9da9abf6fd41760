package reports

import (
	"encoding/json"
	"errors"
	"io"

	"dayclose/internal/bucket"
	"dayclose/internal/parts"
	"dayclose/internal/publish"
	"dayclose/internal/spool"
	"dayclose/internal/table"
	"dayclose/reconcile"
)

// The folders below --out that hold a partition for each day, and the files of a day's reports.
const (
	DiscrepanciesFolder = "discrepancies"
	ReportsFolder       = "reports"
	SummaryFile         = "summary.json"
	CSVFile             = "discrepancies.csv"
	PageFile            = "report.html"
)

// A Writer stages a day's discrepancies and reports.
type Writer struct {
	tx        *publish.Tx
	partition string // such as dt=20190731
	schema    table.Schema
	lines     [reconcile.Severities]*spool.Lines // held back, so that suspect ones can go first
	workers   []*FindingWriter
}

// A FindingWriter takes one worker's findings.
type FindingWriter struct {
	worker int
	parts  *parts.Writer
	lines  *[reconcile.Severities]*spool.Lines
	row    table.Row
	line   []byte
}

// NewWriter claims the two folders of a partition in tx. Defer Close.
func NewWriter(tx *publish.Tx, partition string, encoding parts.Encoding, budget *bucket.Budget) *Writer {
	return newWriter(tx, partition, reconcile.FindingSchema, encoding, budget)
}

// NewComparisonWriter is NewWriter for findings whose sides are left and right.
func NewComparisonWriter(tx *publish.Tx, partition string, encoding parts.Encoding, budget *bucket.Budget) *Writer {
	return newWriter(tx, partition, reconcile.ComparisonSchema, encoding, budget)
}

func newWriter(tx *publish.Tx, partition string, schema table.Schema, encoding parts.Encoding, budget *bucket.Budget) *Writer {
	w := &Writer{tx: tx, partition: partition, schema: schema}
	for severity := range w.lines {
		w.lines[severity] = spool.NewLines(budget)
	}
	dir := DiscrepanciesFolder + "/" + partition
	tx.Replace(dir)
	tx.Replace(ReportsFolder + "/" + partition)
	encoding.Buffer = budget.WriterBuffer() / 4
	for worker := range budget.Workers() {
		create := func() (io.WriteCloser, error) { return tx.CreatePart(dir, encoding.Suffix()) }
		w.workers = append(w.workers, &FindingWriter{worker: worker, lines: &w.lines, parts: parts.NewWriter(create, schema, encoding)})
	}
	return w
}

// Worker returns the writer of one of the budget's workers.
func (w *Writer) Worker(worker int) *FindingWriter { return w.workers[worker] }

// Add writes a finding.
func (w *FindingWriter) Add(f *reconcile.Finding) error {
	w.row = f.AppendRow(w.row[:0])
	return w.AddRow(f.Cause.Severity(), w.row)
}

// AddRow writes a finding that is already a row.
func (w *FindingWriter) AddRow(severity reconcile.Severity, row table.Row) error {
	if err := w.parts.Write(row); err != nil {
		return err
	}
	w.line = AppendCSV(w.line[:0], reconcile.FindingSchema, row)
	return w.lines[severity].Add(w.worker, w.line)
}

// Finish closes the discrepancies and writes the reports.
func (w *Writer) Finish(summary *Summary) error {
	var err error
	if summary.Findings == 0 {
		err = w.workers[0].parts.Touch()
	}
	for _, worker := range w.workers {
		err = errors.Join(err, worker.parts.Close())
	}
	if err == nil {
		err = w.writeFile(CSVFile, w.writeCSV)
	}
	if err == nil {
		err = w.writeFile(SummaryFile, func(out io.Writer) error { return WriteJSON(out, summary) })
	}
	if err == nil {
		err = w.writeFile(PageFile, summary.WritePage)
	}
	return err
}

// WriteJSON writes a value as dayclose spells all its JSON for people and scripts.
func WriteJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (w *Writer) writeFile(name string, write func(io.Writer) error) error {
	return w.tx.WriteFile(ReportsFolder+"/"+w.partition, name, write)
}

func (w *Writer) writeCSV(out io.Writer) error {
	// Without the byte-order mark, Excel reads Chinese in the system's own encoding.
	header := AppendCSVHeader([]byte("\ufeff"), w.schema)
	for _, lines := range w.lines {
		if err := lines.Write(out, header); err != nil {
			return err
		}
		header = nil
	}
	return nil
}

// Close frees the scratch files.
func (w *Writer) Close() {
	for _, lines := range w.lines {
		lines.Close()
	}
}
