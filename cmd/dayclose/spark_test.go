package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"dayclose/internal/spark"
	"dayclose/realtest/truth"
)

// TestScriptsOnSpark runs the worked cases again with --engine spark, and so holds each result,
// message and exit status to the local engine's. realtest/cluster has the real Spark.
func TestScriptsOnSpark(t *testing.T) {
	var files []string
	for _, pattern := range []string{"fuse_bad_input", "fuse_causes", "fuse_midnight", "fuse_tables", "compare_*", "zip_*"} {
		if *allOnSpark {
			pattern = "[^s]*"
		}
		found, err := filepath.Glob("testdata/scripts/" + pattern + ".txtar")
		if err != nil || len(found) == 0 {
			t.Fatalf("no script %s", pattern)
		}
		files = append(files, found...)
	}
	slices.Sort(files)
	params := scriptParams(t, "ON_SPARK=1")
	params.Dir, params.Files, params.UpdateScripts = "", slices.Compact(files), false
	testscript.Run(t, params)
}

func TestTopicOnSpark(t *testing.T) {
	out := t.TempDir()
	if printed, status := fuseTopic(t, capturedRecords(t, "*", 0), out, "--schema", filepath.Join(captures, "loan.sql"),
		"--engine", "spark", "--spark-sql", "spark-sql", "--spark-binary", os.DevNull); status != 0 {
		t.Fatal(printed)
	}
	truth.CheckLoans(t, out, truth.ReadSnapshot(t, filepath.Join(captures, "midnight", "loan.jsonl")))
}

// mainForScripts is main. With ON_SPARK set, it first adds --engine spark to each job that can take it.
func mainForScripts() {
	if args := os.Args[1:]; os.Getenv("ON_SPARK") != "" && len(args) > 0 && sparkWorkers[args[0]] != nil &&
		(slices.Contains(args, "--out") || args[0] == "zip" && slices.Contains(args, "--zipper")) {
		os.Args = append(os.Args, "--engine", "spark", "--spark-tasks", "2", "--spark-binary", os.DevNull)
	}
	main()
}

// sparkSQL stands in for spark-sql: it runs the two stages of a shuffle script, one task after another.
// $MISHAP is what goes wrong on the way, and $BEFORE a shell command to run before the first task.
func sparkSQL() {
	if err := playSpark(os.Args[len(os.Args)-1], os.Getenv("MISHAP")); err != nil {
		fmt.Fprintf(os.Stderr, "25/01/01 WARN noise\norg.apache.spark.SparkException: %v\n\tat org.apache.spark.Somewhere\n", err)
		os.Exit(1)
	}
}

var shuffleScript = regexp.MustCompile(`(?s)partitions=(\d+);.*ADD FILE file://(\S+)/` + spark.PlanFile + ";")

func playSpark(file, mishap string) error {
	script, err := os.ReadFile(file)
	found := shuffleScript.FindSubmatch(script)
	if err != nil || found == nil || mishap == "down" {
		return errors.New("no master at spark://user:hunter2@localhost")
	}
	tasks, _ := strconv.Atoi(string(found[1]))
	dir, _ := url.PathUnescape(string(found[2]))
	if err := exec.Command("sh", "-c", os.Getenv("BEFORE")).Run(); err != nil {
		return err
	}
	runTask := func(stage, input string) (lines []string, err error) {
		attempts := 1
		if mishap == "retries" {
			attempts = 2
		}
		for range attempts {
			var stderr bytes.Buffer
			task := exec.Command("dayclose", spark.TaskCommand, stage, spark.PlanFile)
			task.Dir, task.Stdin, task.Stderr = dir, strings.NewReader(input), &stderr
			output, err := task.Output()
			if err != nil {
				return nil, fmt.Errorf("Subprocess exited with status 1. Error: %s", stderr.Bytes()[max(0, stderr.Len()-2048):])
			}
			lines = slices.Collect(strings.Lines(string(output)))
		}
		return lines, nil
	}
	shuffled := make([]string, tasks)
	for slice := range tasks {
		lines, err := runTask(spark.ScanStage, fmt.Sprintln(slice))
		if err != nil {
			return err
		}
		if mishap == "ends-early" {
			lines = lines[:len(lines)-slice%2]
		}
		for _, line := range lines {
			label, frame, _ := strings.Cut(line, "\t")
			number, _ := strconv.Atoi(label)
			task := spark.Partition(number, tasks)
			if mishap == "coalesces" {
				task = 0
			}
			shuffled[task] = frame + shuffled[task] // in no useful order
		}
	}
	if mishap == "loses-a-task" {
		shuffled = shuffled[1:]
	}
	for _, input := range shuffled {
		receipts, err := runTask(spark.DecideStage, input)
		if err != nil {
			return err
		}
		fmt.Print(strings.Join(receipts, ""))
	}
	return nil
}
