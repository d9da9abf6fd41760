package cluster

import (
	"dayclose/internal/table"
	"dayclose/reconcile"
	"dayclose/reports"
)

// SendFindings returns what passes a task's findings to the driver, which writes the one CSV of them all.
func (t *Task) SendFindings() func(*reconcile.Finding) error {
	var record table.Row
	return func(f *reconcile.Finding) error {
		record = f.AppendRow(append(record[:0], byte(f.Cause.Severity())))
		return t.Send(record)
	}
}

// ReceiveFindings returns the Step's Receive that goes with SendFindings.
func ReceiveFindings(writer *reports.Writer) func(record []byte) error {
	return func(record []byte) error { return writer.Worker(0).AddRow(reconcile.Severity(record[0]), record[1:]) }
}
