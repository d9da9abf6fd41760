package sim

import (
	"encoding/json"
	"maps"
	"reflect"
	"testing"
)

func TestPlay_ASeedFixesEverything(t *testing.T) {
	messages := func(seed uint64) [][]string {
		return Play(Config{Seed: seed}).Capture(Faults{Lost: 0.1, Replays: 0.1, Shuffle: true, Files: 3}).Messages(0, Maxwell)
	}
	if !reflect.DeepEqual(messages(1), messages(1)) || reflect.DeepEqual(messages(1), messages(2)) {
		t.Error("the log must depend on the seed, and on nothing else")
	}
}

// The tests that stand on the simulator are only as good as the cases that it makes.
func TestPlay_MakesEveryAwkwardCase(t *testing.T) {
	w := Play(Config{Seed: 1, Days: 3, Silent: 0.1, MidnightWaits: true})
	seen := map[string]bool{}
	history := map[string][]*event{}
	table := w.Table(-1)
	for _, e := range w.events {
		seen["several rows in a statement"] = seen["several rows in a statement"] || len(e.changes) > 1
		for key, c := range w.perKey(e) {
			if row, live := table[key]; live != (c.before != nil) || live && row != *c.before {
				t.Fatalf("key %s: before-image %v, but the table had %v", key, c.before, row)
			}
			delete(table, key)
			if c.after != nil {
				table[key] = *c.after
			}
			earlier := history[key]
			history[key] = append(earlier, e)
			if len(earlier) == 0 {
				continue
			}
			previous := earlier[len(earlier)-1]
			for name, holds := range map[string]bool{
				c.operation():              true,
				"key change":               len(w.splitKeyChange(e.changes[0])) == 2,
				"same second":              previous.began == e.began,
				"same transaction":         previous.xid == e.xid,
				"smaller xid":              previous.xid > e.xid,
				"lock wait":                previous.began > e.began,
				"lock wait over midnight":  previous.began/oneDay > e.began/oneDay,
				"update_time left alone":   c.operation() == "update" && c.after[UpdateTime] < e.began.wall(),
				"return to an earlier row": c.after != nil && previous.changes[0].before != nil && *previous.changes[0].before == *c.after,
			} {
				seen[name] = seen[name] || holds
			}
		}
	}
	for name, ok := range seen {
		if !ok {
			t.Errorf("no case of: %s", name)
		}
	}
	if !seen["insert"] || !seen["delete"] {
		t.Error("no re-insert, or no delete")
	}
}

func TestWorld_IncrementsAddUpToTheTable(t *testing.T) {
	for _, key := range []KeyKind{IntKey, TextKey, CompositeKey} {
		w := Play(Config{Seed: 2, Days: 4, Key: key})
		table := w.Table(-1)
		if len(table) != 300 {
			t.Fatalf("%v keys collide: %d rows", key, len(table))
		}
		for day := range w.Days() {
			for key, outcome := range w.Increment(day) {
				table[key] = outcome.Row
				if outcome.Deleted {
					delete(table, key)
				}
			}
			if !maps.Equal(table, w.Table(day)) {
				t.Fatalf("%v keys, day %d: the increments and the table differ", key, day)
			}
		}
	}
}

func TestCheckIncrement_FindsMissingStaleAndUndeletedRows(t *testing.T) {
	w := Play(Config{Seed: 3})
	if wrong := w.CheckIncrement(0, w.Increment(0)); len(wrong) > 0 {
		t.Fatalf("the truth is judged wrong: %v", wrong)
	}
	spoiled := w.Increment(0)
	count := 0
	for key, outcome := range spoiled {
		switch count++; {
		case count%3 == 0:
			delete(spoiled, key)
			continue
		case outcome.Deleted || count%3 == 1:
			outcome.Deleted = !outcome.Deleted
		default:
			outcome.Row[Balance] += "1"
		}
		spoiled[key] = outcome
	}
	if wrong := w.CheckIncrement(0, spoiled); len(wrong) != count {
		t.Errorf("%d keys judged wrong, want all %d", len(wrong), count)
	}
}

func TestEvidence_OnlyALossIsShown(t *testing.T) {
	w := Play(Config{Seed: 4, Days: 2, Silent: 0.1, MidnightWaits: true})
	log := w.Capture(Faults{Lost: 0.1})
	shown, unheld := 0, 0
	changed := w.Increment(0)
	for key, evidence := range log.Evidence(0, false) {
		_, inIncrement := changed[key]
		if evidence.Lost == 0 && (evidence.Shown || inIncrement && !evidence.Held) {
			t.Errorf("key %s lost nothing, yet %+v\n%s", key, evidence, log.Story(0, key))
		}
		if evidence.Shown {
			shown++
		}
		if inIncrement && !evidence.Held {
			unheld++
		}
	}
	if shown == 0 || unheld == 0 {
		t.Errorf("%d losses shown and %d rows that no input holds; want some of each", shown, unheld)
	}
}

func TestMessages_AreJSON(t *testing.T) {
	log := Play(Config{Seed: 5, Key: CompositeKey}).Capture(Faults{})
	for format := Maxwell; format <= Debezium; format++ {
		for _, message := range log.Messages(0, format)[0] {
			if message != "" && !json.Valid([]byte(message)) {
				t.Fatalf("%v: %s", format, message)
			}
		}
	}
	for value, want := range map[string]string{"100.00": `"JxA="`, "-0.01": `"/w=="`, "1.28": `"AIA="`} {
		if got := debeziumValue(money, value); got != want {
			t.Errorf("Debezium spells %s as %s, want %s", value, got, want)
		}
	}
}

func TestWriteRows_ParquetReadsBack(t *testing.T) {
	w, dir := Play(Config{Seed: 6}), t.TempDir()
	if err := WriteRows(dir, w.Table(0), Parquet, false); err != nil {
		t.Fatal(err)
	}
	got, err := w.ReadOutcomes(dir)
	if err != nil {
		t.Fatal(err)
	}
	if wrong := w.CheckTable(0, got); len(wrong) > 0 {
		t.Error(wrong)
	}
	if wrong := w.CheckTable(-1, got); len(wrong) == 0 {
		t.Error("the day before is judged the same")
	}
}
