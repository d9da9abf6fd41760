package sim

import (
	"math/rand/v2"
	"slices"
)

// A slot is one key, whether or not a row has it now.
type slot struct {
	n        int
	row      *Row // nil while there is none
	earlier  *Row // the version before row
	changed  moment
	recently []echo // its changes of the last two minutes
}

// An echo is a change as one key sees it. No row is the zero Row.
type echo struct {
	before, after Row
	began         moment
}

// A player runs transactions against the table and appends them to the binlog.
type player struct {
	*World
	random       *rand.Rand
	slots        []*slot
	touched      []*slot // one entry for each change, oldest first
	hot          *slot
	now          moment
	transactions int
	file, pos    int
}

// Play makes up a table's history.
func Play(config Config) *World {
	config = config.withDefaults()
	p := &player{
		World:  &World{config: config},
		random: rand.New(rand.NewPCG(config.Seed, 1)),
		file:   999998, // the number outgrows its six digits
		pos:    4,
	}
	for range config.Rows {
		p.addInitialRow()
	}
	if config.HotVersions > 0 {
		p.hot = p.addInitialRow()
		p.HotKey = p.Key(*p.hot.row)
	}
	for _, step := range p.schedule() {
		p.now = step.at
		if step.hot {
			p.commit(p.hotUpdate())
			continue
		}
		p.transaction()
		for p.chance(0.15) { // several in one second
			p.transaction()
		}
	}
	return p.World
}

func (p *player) chance(share float64) bool { return p.random.Float64() < share }
func (p *player) within(span moment) moment { return moment(p.random.Int64N(int64(span))) }

func pick[T any](p *player, from []T) T { return from[p.random.IntN(len(from))] }

type step struct {
	at  moment
	hot bool
}

// schedule crowds transactions around midnight and into the night, where the two roads differ.
func (p *player) schedule() []step {
	var steps []step
	end := startOf(p.config.Days) + lastNight
	add := func(at moment, hot bool) {
		if at < end {
			steps = append(steps, step{at, hot})
		}
	}
	for day := range p.config.Days + 1 {
		for range p.config.Transactions {
			var at moment
			switch n := p.random.IntN(20); {
			case n < 12:
				at = p.within(oneDay)
			case n < 16:
				at = p.within(lastNight)
			case n < 17:
				at = p.within(20)
			case n < 18:
				at = oneDay - 1 - p.within(20)
			default:
				at = oneDay - 1 - p.within(10*minute)
			}
			add(startOf(day)+at, false)
		}
		for range p.config.HotVersions {
			add(startOf(day)+p.within(oneDay), true)
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return int(a.at - b.at) })
	return steps
}

func (p *player) newSlot() *slot {
	s := &slot{n: len(p.slots), changed: -oneDay}
	p.slots = append(p.slots, s)
	return s
}

func (p *player) addInitialRow() *slot {
	s := p.newSlot()
	created := -2*oneDay - p.within(400*oneDay)
	s.row = p.newRow(s, created)
	if p.chance(0.7) {
		s.row[UpdateTime] = (created + p.within(-created)).wall()
	}
	p.initial = append(p.initial, s.row)
	return s
}

func (p *player) newRow(s *slot, at moment) *Row {
	cents := 100 + p.random.Int64N(2_000_000)
	if p.chance(0.03) {
		cents += 123456789012345678 // more digits than a float64 holds
	}
	row := &Row{
		Status: "NORMAL", Principal: spellCents(cents), Balance: spellCents(cents), Term: pick(p, terms),
		Remark: pick(p, p.config.Remarks), CreateTime: at.wall(), UpdateTime: at.wall(),
	}
	if p.chance(0.25) {
		row[UpdateTime] = Null
	}
	p.config.Key.setIdentity(row, s.n)
	return row
}

var (
	terms    = []string{Null, "0", "3", "12", "36"}
	statuses = []string{"NORMAL", "OVERDUE", "SETTLED"}
)

// anySlot favours the keys that changed last, so that versions crowd and days overlap.
func (p *player) anySlot() *slot {
	for {
		s := pick(p, p.slots)
		if n := p.random.IntN(10); n < 6 && len(p.touched) > 0 {
			reach := [...]int{1, 1, 1, 8, p.config.Transactions, p.config.Transactions}[n]
			s = pick(p, p.touched[max(0, len(p.touched)-reach):])
		}
		if s != p.hot {
			return s
		}
	}
}

func (p *player) transaction() {
	var events []*event
	s := p.anySlot()
	began := p.now
	if p.now-s.changed < 5 && p.chance(0.3) {
		// The statement began earlier, and waited for the lock of the change before it.
		began -= 1 + p.within(longestWait)
		if !p.config.MidnightWaits || s.row == nil || s.changed/oneDay != p.now/oneDay || p.now < oneDay {
			began = max(began, p.now-p.now%oneDay)
		}
	} else if p.chance(0.12) {
		s = p.newSlot()
	}
	for more := true; more; more = p.chance(0.3) {
		if changes := p.statement(s, began); len(changes) > 0 {
			events = append(events, &event{changes: changes, began: began})
		}
		began = p.now
		if p.chance(0.4) {
			s = p.anySlot()
		}
	}
	p.commit(events...)
}

// statement runs one statement on a key, and returns the changes that it made.
func (p *player) statement(s *slot, began moment) []change {
	switch n := p.random.IntN(100); {
	case s.row == nil:
		return p.apply(began, s, s, p.newRow(s, began))
	case n < 12:
		return p.apply(began, s, s, nil)
	case n < 19 && began/oneDay == p.now/oneDay: // or nothing of the new key would show its day
		to := p.anySlot()
		if to.row != nil || began != p.now { // only s is known to have held a lock
			to = p.newSlot()
		}
		row := *s.row
		p.config.Key.setIdentity(&row, to.n)
		return p.apply(began, s, to, p.stamped(row, began))
	case n < 27 && began == p.now:
		changes := p.update(s, began)
		if other := p.anySlot(); other != s && other.row != nil {
			changes = append(changes, p.update(other, began)...)
		}
		return changes
	}
	return p.update(s, began)
}

func (p *player) update(s *slot, began moment) []change {
	row := *s.row
	switch n := p.random.IntN(10); {
	case n < 2 && s.earlier != nil:
		for _, column := range []int{Status, Balance, Term, Remark} {
			row[column] = s.earlier[column]
		}
	case n < 3:
		row[Status] = pick(p, statuses)
	case n < 4:
		row[Remark], row[Term] = pick(p, p.config.Remarks), pick(p, terms)
	case n < 5:
		row[Balance], row[Status] = "0.00", "SETTLED"
	default:
		row[Balance] = spellCents(number(row[Balance]) - 1 - p.random.Int64N(50_000))
	}
	if row == *s.row { // MySQL logs nothing
		return nil
	}
	return p.apply(began, s, s, p.stamped(row, began))
}

func (p *player) stamped(row Row, began moment) *Row {
	if !p.chance(p.config.Silent) {
		row[UpdateTime] = began.wall()
	}
	return &row
}

// apply takes the row out of one slot and puts its next version, if any, into the same or another.
func (p *player) apply(began moment, from, to *slot, after *Row) []change {
	before := from.row
	steps := map[*slot]echo{from: {before: valueOf(before), began: began}}
	steps[to] = echo{valueOf(to.row), valueOf(after), began}
	for s, step := range steps {
		if !p.config.Echoes && s.echoes(step, p.now) {
			return nil
		}
	}
	for s, step := range steps {
		s.recently = append(s.recently, step)
	}
	from.row = nil
	to.row, to.earlier = after, before
	from.changed, to.changed = p.now, p.now
	p.touched = append(p.touched, from, to)
	return []change{{before, after}}
}

func valueOf(row *Row) Row {
	if row == nil {
		return Row{}
	}
	return *row
}

// echoes reports whether a change repeats one of the same second, or closes a loop of recent
// changes in which no change time shows where it began.
func (s *slot) echoes(this echo, now moment) bool {
	s.recently = slices.DeleteFunc(s.recently, func(e echo) bool { return e.began < now-2*minute })
	old := func(row Row) bool { return row == Row{} || row.changeTime() < (now-2*minute).wall() }
	return slices.ContainsFunc(s.recently, func(e echo) bool {
		return e == this || e.before == this.after && old(this.before) && old(this.after)
	})
}

// hotUpdate is a payment into a platform's own account.
func (p *player) hotUpdate() *event {
	before, after := p.hot.row, *p.hot.row
	after[Balance] = spellCents(number(after[Balance]) + 1 + p.random.Int64N(50_000))
	after[UpdateTime] = p.now.wall()
	p.hot.row = &after
	return &event{changes: []change{{before, &after}}, began: p.now}
}

func (p *player) commit(events ...*event) {
	if p.pos > 120_000 {
		p.file, p.pos = p.file+1, 4
	}
	p.transactions++
	xoffset := 0
	for i, e := range events {
		p.pos += 200 + p.random.IntN(200)
		e.committed, e.file, e.pos = p.now, p.file, p.pos
		e.xid = 1000 + (p.transactions ^ 5) // unique, but not in commit order
		e.xoffset, e.last = xoffset, i == len(events)-1
		xoffset += len(e.changes)
	}
	p.events = append(p.events, events...)
}
