package cluster

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"dayclose/internal/publish"
	"dayclose/internal/spark"
)

// A Step is work to be run on Spark, and what takes its results on the driver.
type Step[C, R any] struct {
	Work Work[C, R]
	// Command names the Worker that plans the same work from Spec, which travels as gob.
	Command string
	Spec    any
	Staging publish.Staging

	Scanned func(C)                   // is called for each scan task
	Decided func(R)                   // for each decide task
	Receive func(record []byte) error // for each record that a task has sent
}

// A decide task of this size fits the default memory budget.
const (
	taskSize = 128 << 20
	minTasks = 4
)

func (s *Session) tasks(size int64) int {
	return cmp.Or(s.engine.SparkTasks, int(min(maxTasks, max(minTasks, size/taskSize+1))))
}

func (s *Session) preview(size int64) string {
	return spark.ShuffleScript(filepath.Join(cmp.Or(s.Env.Budget.TempDir(), os.TempDir()), "dayclose-spark-N"), s.tasks(size))
}

// Run has Spark do the work, and returns the parts that it staged. With --print the error is a *Script.
func (step Step[C, R]) Run(ctx context.Context, s *Session) ([]publish.Part, error) {
	p, err := step.plan(s)
	if err != nil {
		return nil, err
	}
	if s.engine.Print {
		return nil, &Script{s.preview(p.Size)}
	}
	receipts, err := s.shuffle(ctx, p)
	if err != nil {
		return nil, s.scratch.Explain(err)
	}
	var parts []publish.Part
	for _, receipt := range receipts {
		last, err := s.readMail(ctx, receipt.Mail, step.Receive)
		if err == nil {
			err = step.take(last)
		}
		if err != nil {
			return nil, s.scratch.Explain(fmt.Errorf("the results of a Spark task: %w", err))
		}
		parts = append(parts, last.Parts...)
	}
	return parts, nil
}

func (step Step[C, R]) plan(s *Session) (*plan, error) {
	p := &plan{
		Release: Release, Command: step.Command, InstanceRole: s.Env.Resolver.InstanceRole,
		Seen: s.seen, Known: *s.Env.Known, Staging: step.Staging, Scratch: s.folder.String(),
	}
	inputs, columns := step.Work.Reads()
	for _, in := range inputs {
		if in != nil {
			p.Size += in.Unpacked()
		}
	}
	p.Tasks = s.tasks(p.Size)
	var errs [4]error
	p.Spec, errs[0] = encode(step.Spec)
	p.Columns, errs[1] = json.Marshal(columns)
	p.Memory, errs[2] = taskMemory(s.engine)
	p.Dir, errs[3] = os.Getwd()
	return p, errors.Join(errs[:]...)
}

func encode(value any) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(value)
	return encoded.Bytes(), err
}

// shuffle ships the binary and the plan, and runs the job.
func (s *Session) shuffle(ctx context.Context, p *plan) ([]spark.Receipt, error) {
	if err := s.connect(); err != nil {
		return nil, err
	}
	binary, planFile := filepath.Join(s.client.Dir, spark.BinaryFile), filepath.Join(s.client.Dir, spark.PlanFile)
	defer os.Remove(binary)
	defer os.Remove(planFile)
	encoded, err := encode(p)
	if err == nil {
		err = errors.Join(os.WriteFile(planFile, encoded, 0o600), copyBinary(s.engine.SparkBinary, binary))
	}
	if err == nil {
		err = s.folder.Join(presenceFile).WriteAll(ctx, nil)
	}
	if err != nil {
		return nil, err
	}
	printed, err := s.submit(ctx, p.Command, spark.ShuffleScript(s.client.Dir, p.Tasks))
	if err != nil {
		return nil, err
	}
	receipts, err := spark.ReadReceipts(printed, p.Tasks)
	return receipts, s.blame(err)
}

// copyBinary gives the binary the name that the script calls. Spark would see through a link.
func copyBinary(from, to string) (err error) {
	if from == "" {
		if from, err = os.Executable(); err != nil {
			return err
		}
	}
	source, err := os.Open(from)
	if err != nil {
		return fmt.Errorf("--spark-binary: %w", err)
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// readMail passes on a task's records, and returns its last letter.
func (s *Session) readMail(ctx context.Context, name string, receive func([]byte) error) (*letter, error) {
	stream, err := s.folder.Join(name).Stream(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	for letters := gob.NewDecoder(bufio.NewReaderSize(stream, 256<<10)); ; {
		var l letter
		if err := letters.Decode(&l); err != nil || l.Last {
			return &l, err
		}
		if err := receive(l.Record); err != nil {
			return nil, err
		}
	}
}

func (step Step[C, R]) take(last *letter) error {
	inputs, _ := step.Work.Reads()
	for _, relayed := range last.Relayed {
		var report scanReport[C]
		if err := json.Unmarshal(relayed, &report); err != nil {
			return err
		}
		step.Scanned(report.Counted)
		for i, in := range inputs {
			if in != nil {
				in.AddRemarks(report.Remarks[i])
			}
		}
	}
	var result R
	if err := json.Unmarshal(last.Result, &result); err != nil {
		return err
	}
	step.Decided(result)
	return nil
}
