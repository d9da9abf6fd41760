package cluster

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/rs/zerolog"

	"dayclose/internal/bucket"
	"dayclose/internal/spark"
	"dayclose/internal/store"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/sources"
)

// A Process is one that Spark has started for a task.
type Process struct {
	Env *jobs.Env
	In  io.Reader
	Out io.Writer

	plan plan
}

// A Worker runs one stage of a command's work in a process.
type Worker func(ctx context.Context, p *Process, stage string) error

// NewProcess reads the plan that the driver has shipped.
func NewProcess(planFile string, in io.Reader, out io.Writer) (*Process, error) {
	encoded, err := os.ReadFile(planFile)
	if err != nil {
		return nil, err
	}
	p := &Process{In: in, Out: out}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&p.plan); err != nil || p.plan.Release != Release {
		return nil, usage.Errorf("--spark-binary is release %s, and the job was planned by another; give the same one", Release)
	}
	p.Env = &jobs.Env{
		Resolver: &store.Resolver{InstanceRole: p.plan.InstanceRole, View: p.plan.Seen.View(), Dir: p.plan.Dir},
		Budget:   bucket.NewBudget(p.plan.Memory, 1, ""), Log: zerolog.Nop(), Known: &p.plan.Known,
	}
	return p, nil
}

// Command is the name of the Worker that the process is for.
func (p *Process) Command() string { return p.plan.Command }

// NewWorker returns the Worker of a command, given how it plans its work from a Step's Spec.
func NewWorker[S, C, R any](replan func(context.Context, *jobs.Env, S) (Work[C, R], error)) Worker {
	return func(ctx context.Context, p *Process, stage string) error {
		scratch, err := p.findScratch(ctx)
		if err != nil {
			return err
		}
		var spec S
		if err := gob.NewDecoder(bytes.NewReader(p.plan.Spec)).Decode(&spec); err != nil {
			return err
		}
		work, err := replan(ctx, p.Env, spec)
		if err != nil {
			return err
		}
		_, columns := work.Reads()
		if found, err := json.Marshal(columns); err != nil || !bytes.Equal(found, p.plan.Columns) {
			return errors.New("a task found other columns than the driver did, so an input has changed; give --schema, or run again")
		}
		if stage == spark.ScanStage {
			return scan(ctx, p, work)
		}
		return decide(ctx, p, work, scratch)
	}
}

func (p *Process) findScratch(ctx context.Context) (store.Path, error) {
	scratch, err := p.Env.Resolver.Resolve(p.plan.Scratch)
	if err != nil {
		return scratch, err
	}
	if _, err = scratch.Join(presenceFile).Stat(ctx); errors.Is(err, fs.ErrNotExist) {
		host, _ := os.Hostname()
		err = fmt.Errorf("the executor on %s does not see %s: put the output on storage that all machines share, such as HDFS or S3", host, scratch)
	}
	return scratch, err
}

func scan[C, R any](ctx context.Context, p *Process, work Work[C, R]) error {
	slice := sources.Scan{Workers: 1, Slices: p.plan.Tasks}
	given, err := io.ReadAll(p.In)
	if _, bad := fmt.Sscanf(string(given), "%d\n", &slice.Slice); err != nil || bad != nil || slice.Slice < 0 || slice.Slice >= slice.Slices {
		return fmt.Errorf("Spark gave a scan task %.40q, and not the number of its slice", given)
	}
	sender := spark.NewSender(p.Out, p.Env.Budget, slice.Slice, slice.Slices)
	counted, err := work.Scan(ctx, slice, sender.Add)
	if err != nil {
		return err
	}
	inputs, _ := work.Reads()
	report := scanReport[C]{counted, make([]sources.Remarks, len(inputs))}
	for i, in := range inputs {
		if in != nil {
			report.Remarks[i] = in.Remarks()
		}
	}
	relayed, err := json.Marshal(report)
	if err != nil {
		return err
	}
	shared, err := json.Marshal(work.Share(counted))
	if err != nil {
		return err
	}
	return sender.Finish(shared, relayed)
}

func decide[C, R any](ctx context.Context, p *Process, work Work[C, R], scratch store.Path) error {
	set := p.Env.Budget.NewSet(p.plan.Size / int64(p.plan.Tasks))
	defer set.Close()
	received, err := spark.Receive(p.In, set.Writer(0), p.plan.Tasks)
	if err != nil || len(received.Buckets) == 0 {
		return err
	}
	shared := make([]C, len(received.Shared))
	for i := range shared {
		if err := json.Unmarshal(received.Shared[i], &shared[i]); err != nil {
			return err
		}
	}

	received.Mail = "mail-" + rand.Text()
	mail, err := scratch.Join(received.Mail).Create(ctx)
	if err != nil {
		return err
	}
	files := []store.Writer{mail}
	defer func() {
		for _, file := range files {
			file.Abort()
		}
	}()
	buffered := bufio.NewWriterSize(mail, 256<<10)
	letters, last := gob.NewEncoder(buffered), letter{Last: true, Relayed: received.Relayed}
	result, err := work.Decide(ctx, &Task{
		Set:  set,
		Send: func(record []byte) error { return letters.Encode(letter{Record: record}) },
		CreatePart: func(dir, suffix string) (io.WriteCloser, error) {
			file, part, err := p.plan.Staging.CreatePart(ctx, p.Env.Resolver, dir, received.Buckets[0].Number, suffix)
			if err == nil {
				files, last.Parts = append(files, file), append(last.Parts, part)
			}
			return file, err
		},
	}, shared)
	if err != nil {
		return err
	}
	if last.Result, err = json.Marshal(result); err != nil {
		return err
	}
	if err := errors.Join(letters.Encode(last), buffered.Flush(), mail.Close()); err != nil {
		return err
	}
	return received.Print(p.Out)
}
