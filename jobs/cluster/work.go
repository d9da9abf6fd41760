package cluster

import (
	"cmp"
	"context"
	"io"

	"dayclose/internal/bucket"
	"dayclose/internal/publish"
	"dayclose/internal/store"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/sources"
)

// Work is a planned job, cut in two at its buckets. C is what a scan counts, and R what
// deciding counts; both travel as JSON.
type Work[C, R any] interface {
	// Reads lists the inputs, of which some may be nil, and the columns that planning found.
	Reads() ([]*sources.Input, table.Schema)
	// Scan reads a slice of each input, on one worker, and adds its records.
	Scan(ctx context.Context, slice sources.Scan, add func(key, value []byte) error) (C, error)
	// Share cuts a scan's counts down to what Decide needs. Every task gets every other's.
	Share(counted C) C
	// Decide groups the task's set, on one worker.
	Decide(ctx context.Context, task *Task, shared []C) (R, error)
}

// A Task is the keys that one process decides, and the ways out for its results.
type Task struct {
	Set *bucket.Set
	// CreatePart stages a part of a folder of the output.
	CreatePart func(dir, suffix string) (io.WriteCloser, error)
	// Send passes a record to the driver.
	Send func(record []byte) error
}

// A plan is what the driver ships to the tasks, as gob. It holds no credentials.
type plan struct {
	Release string
	Command string
	Spec    []byte // the command's own, as gob
	Columns []byte // as JSON

	Tasks        int
	Size         int64 // roughly that of all records
	Memory       int64
	InstanceRole bool

	Dir     string // the driver's working folder
	Seen    store.Seen
	Known   jobs.Known
	Staging publish.Staging
	Scratch string
}

// Release names this build. A task refuses the plan of another, whose records might be laid out differently.
var Release = "dev"

// presenceFile is put in the scratch folder, so that tasks can tell that theirs is the same one.
const presenceFile = "driver"

// A letter is one item of the file in which a decide task leaves its results for the driver.
type letter struct {
	Record []byte
	// The last letter has the rest.
	Last    bool
	Relayed [][]byte // each a scanReport
	Result  []byte
	Parts   []publish.Part
}

// A scanReport is what the driver learns of a scan task.
type scanReport[C any] struct {
	Counted C
	Remarks []sources.Remarks // for each input
}

func taskMemory(engine jobs.Engine) (int64, error) {
	return jobs.ParseMemory("--spark-memory", cmp.Or(engine.SparkMemory, "256MiB"))
}
