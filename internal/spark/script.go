// Package spark has the user's Spark shuffle blocks between dayclose's own processes.
//
// A job is one statement: TRANSFORM (scan), DISTRIBUTE BY bucket, TRANSFORM (decide).
// Spark schedules, shuffles and retries, and never looks into a block. This package
// writes the SQL, submits it, frames what goes through the pipes, and proves that each
// block arrived once. It also reads what the metastore says of a table.
package spark

import (
	"fmt"
	"math/bits"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf16"
)

// The names under which tasks find the shipped files, and what they are asked to do.
const (
	BinaryFile  = "dayclose"
	PlanFile    = "dayclose-plan"
	TaskCommand = "spark-task"
	ScanStage   = "scan"
	DecideStage = "decide"
)

// preamble keeps names and paths literal, whatever the user's configuration says.
const preamble = `SET spark.sql.variable.substitute=false;
SET spark.sql.parser.escapedStringLiterals=false;
`

// ShuffleScript is the job, in so many tasks for each stage. dir holds BinaryFile and PlanFile.
func ShuffleScript(dir string, tasks int) string {
	return preamble + fmt.Sprintf(`SET spark.sql.shuffle.partitions=%[1]d;
SET spark.sql.adaptive.enabled=false;
ADD FILE file://%[2]s/%[3]s;
ADD FILE file://%[2]s/%[4]s;
SELECT TRANSFORM (frame) USING './%[3]s %[5]s %[7]s %[4]s' AS (receipt STRING)
FROM (
  SELECT bucket, frame
  FROM (
    SELECT TRANSFORM (id) USING './%[3]s %[5]s %[6]s %[4]s' AS (bucket INT, frame STRING)
    FROM range(0, %[1]d, 1, %[1]d)
  ) scanned
  DISTRIBUTE BY bucket
) shuffled;
`, tasks, escapePath(dir), BinaryFile, PlanFile, TaskCommand, ScanStage, DecideStage)
}

var unusual = regexp.MustCompile(`[^A-Za-z0-9/_.=: -]`)

// escapePath spells a path for ADD FILE, which takes a URI and no string literal.
func escapePath(path string) string {
	elements := strings.Split(path, "/")
	for i, element := range elements {
		elements[i] = strings.NewReplacer("+", "%20", "--", "-%2D").Replace(url.QueryEscape(element))
	}
	return strings.Join(elements, "/")
}

// literal quotes text. The shell of spark-sql looks for semicolons, comments and ${...}
// before the parser looks for quotes, so all but the plainest characters are escaped.
func literal(text string) string {
	return "'" + strings.ReplaceAll(unusual.ReplaceAllStringFunc(text, func(character string) (escaped string) {
		for _, unit := range utf16.Encode([]rune(character)) {
			escaped += fmt.Sprintf(`\u%04X`, unit)
		}
		return escaped
	}), "--", `-\u002D`) + "'"
}

// hadoopURL spells a path of ours for Hadoop, to which a bare one is in the default file system.
func hadoopURL(path string) string {
	if bucket, ok := strings.CutPrefix(path, "s3://"); ok {
		return "s3a://" + bucket
	}
	if strings.HasPrefix(path, "/") {
		return "file://" + path
	}
	return path
}

// labels gives each bucket a number that Spark sends to a task of its own. Plain bucket numbers
// would leave a third of the tasks idle and overload others. Only speed depends on this.
func labels(buckets int) []int {
	found := make([]int, buckets)
	for label, left := 1, buckets; left > 0; label++ {
		if task := Partition(label, buckets); found[task] == 0 {
			found[task] = label
			left--
		}
	}
	return found
}

// Partition is where DISTRIBUTE BY sends an INT: its Murmur3 hash with the seed 42, modulo the tasks.
func Partition(label, tasks int) int {
	hash := 42 ^ bits.RotateLeft32(uint32(label)*0xcc9e2d51, 15)*0x1b873593
	hash = (bits.RotateLeft32(hash, 13)*5 + 0xe6546b64) ^ 4
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return (int(int32(hash^hash>>16))%tasks + tasks) % tasks
}
