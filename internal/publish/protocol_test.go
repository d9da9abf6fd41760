package publish_test

import (
	"testing"

	"dayclose/internal/publish/publishtest"
	"dayclose/internal/store/storetest"
)

func TestAFaultLeavesTheOldResultOrTheNew(t *testing.T) {
	for _, mode := range storetest.Modes {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			publishtest.At(t, t.TempDir()).FailEach(t, mode, 1)
		})
	}
}

func TestAPowerCutLeavesTheOldResultOrTheNew(t *testing.T) {
	t.Parallel()
	publishtest.CutPower(t, t.TempDir())
}

func TestAnOvertakenRunLeavesTheLaterResult(t *testing.T) {
	t.Parallel()
	publishtest.At(t, t.TempDir()).Overtake(t, 1)
}

func TestOfRunsAtOnceOneCommits(t *testing.T) {
	t.Parallel()
	publishtest.At(t, t.TempDir()).Race(t, 15)
	publishtest.At(t, t.TempDir()).Crowd(t, 8)
}
