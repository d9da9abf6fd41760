package jobs

// A Turn is a small job's hold on a worker. The job leaves it to another while it waits for its store.
type Turn struct {
	taken chan struct{} // a place for each worker
	held  bool
}

// Turns returns what makes each job's Turn, of which only so many are held at once.
func Turns(workers int) func() *Turn {
	taken := make(chan struct{}, workers)
	return func() *Turn { return &Turn{taken: taken} }
}

// Take waits for a worker.
func (t *Turn) Take() {
	t.taken <- struct{}{}
	t.held = true
}

// Leave gives the worker up, if it is held.
func (t *Turn) Leave() {
	if t.held {
		<-t.taken
		t.held = false
	}
}
