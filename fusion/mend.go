package fusion

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"dayclose/internal/clock"
	"dayclose/sources"
	"dayclose/sources/changelog"
)

// mend replaces the order of commit times by another that implies fewer losses, if it finds one.
func (d *Decider) mend(changes []*sources.Version) {
	crowded, imaged, asDelivered := false, true, true
	for i, v := range changes {
		imaged = imaged && (v.HasBefore || v.Op == changelog.Insert)
		if i > 0 {
			crowded = crowded || v.Commit <= changes[i-1].Commit+lockWait
			asDelivered = asDelivered && byOrigin(changes[i-1], v) <= 0
		}
	}
	if !imaged || !crowded && asDelivered {
		return
	}
	fewest := d.breaks(changes)
	try := func(order []*sources.Version) {
		if count := d.breaks(order); count < fewest {
			fewest = count
			copy(changes, order)
		}
	}
	if fewest > 0 && crowded {
		try(d.newChain(changes).order())
	}
	if fewest > 0 && !asDelivered {
		d.alternative = append(d.alternative[:0], changes...)
		slices.SortFunc(d.alternative, byOrigin)
		try(d.alternative)
	}
}

// A chain links changes by their images. Each image is a node, and each change an
// edge from its before-image to the row that it leaves, so the true order is a
// trail over all edges. Losses cut it into several. A row can return to an earlier
// image, so the trail is found as in Hierholzer's algorithm: walk until stuck, then
// splice in the loops that the walk passed by. Each edge is handled once.
type chain struct {
	changes []*sources.Version // by commit time
	edges   []edge
	nodes   []node
	oldest  int32 // the first edge that no trail holds
}

const none = -1

type edge struct {
	from, to        int32
	nextOut, nextIn int32      // the next edges, in time, that share its nodes
	after           int32      // the next edge of its trail
	earliest        clock.Wall // the change time of its before-image
	used            bool
}

type node struct {
	out, in int32 // the first edges that may be unused
	visited int32 // the latest edge by which a trail came here
}

type trail struct{ first, last int32 }

func (d *Decider) newChain(changes []*sources.Version) *chain {
	c := &chain{changes: changes, edges: make([]edge, len(changes)), nodes: []node{{none, none, none}}}
	const noRow = 0
	known := make(map[uint64]int32, len(changes)+1)
	nodeOf := func(image []byte) int32 {
		hash := xxh3.Hash(image) // a collision costs an order, which breaks then rejects
		if _, ok := known[hash]; !ok {
			known[hash], c.nodes = int32(len(c.nodes)), append(c.nodes, node{none, none, none})
		}
		return known[hash]
	}
	for i := len(changes) - 1; i >= 0; i-- {
		v, e := changes[i], edge{from: noRow, to: noRow, after: none}
		committed := d.Shape.Parser.Clock.Zone.Wall(v.Commit)
		if e.earliest = committed - 1; v.Op != changelog.Insert {
			e.from, e.earliest = nodeOf(d.before(v)), max(d.Shape.ChangedBefore(v), committed-lockWait)
		}
		if v.Live() {
			e.to = nodeOf(v.Row)
		}
		e.nextOut, e.nextIn = c.nodes[e.from].out, c.nodes[e.to].in
		c.nodes[e.from].out, c.nodes[e.to].in, c.edges[i] = int32(i), int32(i), e
	}
	return c
}

// order returns the changes trail by trail.
func (c *chain) order() []*sources.Version {
	var trails []trail
	for c.advance() {
		if len(trails) > 0 && c.extend(&trails[len(trails)-1]) {
			continue
		}
		found := c.walkBack()
		if c.edges[found[0]].from == c.edges[found[len(found)-1]].to {
			if c.splice(found) {
				continue
			}
			// A loop on its own begins with its oldest image.
			start := slices.MinFunc(found, func(a, b int32) int {
				return cmp.Or(cmp.Compare(c.edges[a].earliest, c.edges[b].earliest), cmp.Compare(a, b))
			})
			found = rotate(found, slices.Index(found, start))
		}
		trails = append(trails, c.link(found))
	}
	// Across a loss only times are left. A trail cannot begin before its first before-image was written.
	slices.SortStableFunc(trails, func(a, b trail) int { return cmp.Compare(c.edges[a.first].earliest, c.edges[b.first].earliest) })
	order := make([]*sources.Version, 0, len(c.changes))
	for _, t := range trails {
		for e := t.first; e != none; e = c.edges[e].after {
			order = append(order, c.changes[e])
		}
	}
	return order
}

func (c *chain) advance() bool {
	for int(c.oldest) < len(c.edges) && c.edges[c.oldest].used {
		c.oldest++
	}
	return int(c.oldest) < len(c.edges)
}

// inReach reports whether an edge may go before the oldest one that is left.
func (c *chain) inReach(e int32) bool {
	return e != none && c.changes[e].Commit <= c.changes[c.oldest].Commit+lockWait
}

// extend adds one edge to a trail, if any leaves its end.
func (c *chain) extend(t *trail) bool {
	for c.edges[t.last].after != none { // a loop was spliced in at the end
		t.last = c.edges[t.last].after
	}
	end := &c.nodes[c.edges[t.last].to]
	for end.out != none && c.edges[end.out].used {
		end.out = c.edges[end.out].nextOut
	}
	if !c.inReach(end.out) {
		return false
	}
	c.edges[t.last].after, t.last = end.out, c.link([]int32{end.out}).last
	return true
}

// walkBack returns the oldest edge that is left, after those that lead to it.
func (c *chain) walkBack() []int32 {
	var found []int32
	for e := c.oldest; c.inReach(e); {
		c.edges[e].used, found = true, append(found, e)
		start := &c.nodes[c.edges[e].from]
		for start.in != none && c.edges[start.in].used {
			start.in = c.edges[start.in].nextIn
		}
		e = start.in
	}
	slices.Reverse(found)
	return found
}

// splice puts a loop into a trail that passed one of its images at about that time.
func (c *chain) splice(loop []int32) bool {
	for i, e := range loop {
		passed := c.nodes[c.edges[e].from].visited
		if passed == none {
			continue
		}
		next := c.edges[passed].after
		if next == none || c.changes[next].Commit+lockWait < c.changes[e].Commit {
			continue
		}
		t := c.link(rotate(loop, i))
		c.edges[passed].after, c.edges[t.last].after = t.first, next
		return true
	}
	return false
}

func (c *chain) link(edges []int32) trail {
	for i, e := range edges {
		c.edges[e].used, c.nodes[c.edges[e].to].visited = true, e
		if i > 0 {
			c.edges[edges[i-1]].after = e
		}
	}
	return trail{edges[0], edges[len(edges)-1]}
}

func rotate(loop []int32, start int) []int32 { return slices.Concat(loop[start:], loop[:start]) }
