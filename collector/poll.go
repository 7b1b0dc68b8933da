package collector

import (
	"context"
	"sync"
	"time"
)

const (
	// longestPatience is how long, on the timer, one step waits for another before it goes on with what is known.
	longestPatience = 2 * time.Second

	// At most so many hosts are asked at once, not counting those that are slow to answer.
	hostsAtOnce = 16
	slowAnswer  = 125 * time.Millisecond
)

// poll is one pass over the sources. Each step reads, and then changes the state under the lock.
type poll struct {
	*Collector
	ctx     context.Context
	running *sync.WaitGroup
	first   bool
	// patience is 0 where every step is waited for.
	patience time.Duration
}

func (p *poll) begin() {
	listed := p.start("list", p.readBrokerList)
	configured := p.start("settings", func() {
		p.wait(listed)
		p.readLeaderSettings()
	})
	p.start("reports", func() {
		p.wait(listed)
		p.readReports()
		p.wait(configured)
		p.change(p.advanceBalance)
		p.start("peer settings", p.readPeerSettings)
	})

	// The settings say whether this is a standalone, whose bookie cannot be seen.
	inventoried := p.startStorage("inventory", p.readInventory, configured)
	var needed []<-chan struct{}
	if len(p.bookieURLs) == 0 || !p.onTimer() {
		needed = append(needed, configured, inventoried)
	}
	p.startStorage("bookies", p.readBookies, needed...)
	racked := p.startStorage("racks", p.readRacks, configured)
	p.startStorage("sweep", p.sweepNamespaces, configured, racked)

	if p.config.Probe != nil {
		p.start("probe", p.runProbe)
	}
}

func (p *poll) onTimer() bool { return p.patience > 0 }

// startStorage starts a step that must go on while brokers hang. On the timer, only
// the first poll waits for them; later ones use what the last one learned.
func (p *poll) startStorage(name string, run func(), after ...<-chan struct{}) <-chan struct{} {
	return p.start(name, func() {
		if p.first || !p.onTimer() {
			for _, step := range after {
				p.wait(step)
			}
		}
		if inspect(p, func(time.Time) bool { return p.hasStorage() }) {
			run()
		}
	})
}

// steps holds the reads that are under way, so that none runs twice at once.
type steps struct {
	mu       sync.Mutex
	underWay map[string]chan struct{}
}

func (s *steps) claim(name string) (done chan struct{}, claimed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if done, found := s.underWay[name]; found {
		return done, false
	}
	if s.underWay == nil {
		s.underWay = map[string]chan struct{}{}
	}
	done = make(chan struct{})
	s.underWay[name] = done
	return done, true
}

func (s *steps) finish(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.underWay[name])
	delete(s.underWay, name)
}

// start runs a step in the background, unless an earlier poll's is still under way.
func (p *poll) start(name string, run func()) <-chan struct{} {
	done, claimed := p.steps.claim(name)
	if claimed {
		p.running.Go(func() {
			defer p.steps.finish(name)
			run()
		})
	}
	return done
}

func (p *poll) wait(steps ...<-chan struct{}) {
	var impatient <-chan time.Time
	if p.onTimer() {
		timer := time.NewTimer(p.patience)
		defer timer.Stop()
		impatient = timer.C
	}
	for _, step := range steps {
		select {
		case <-step:
		case <-impatient:
			return
		case <-p.ctx.Done():
			return
		}
	}
}

// each reads from many hosts and waits for them. A host has one such read at most under
// way, and gives up its turn when it is slow, so that hung hosts cannot starve the rest.
func (p *poll) each(kind string, ids []string, read func(id string)) {
	turns := make(chan struct{}, hostsAtOnce)
	started := make([]<-chan struct{}, 0, len(ids))
	for _, id := range ids {
		select {
		case turns <- struct{}{}:
		case <-p.ctx.Done():
			return
		}
		name := kind + " " + id
		done, claimed := p.steps.claim(name)
		if !claimed {
			<-turns
			continue
		}
		started = append(started, done)
		p.running.Go(func() {
			defer p.steps.finish(name)
			giveUpTurn := sync.OnceFunc(func() { <-turns })
			defer giveUpTurn()
			defer time.AfterFunc(slowAnswer, giveUpTurn).Stop()
			read(id)
		})
	}
	p.wait(started...)
}

// change alters the state. A read that shutdown cut short says nothing of the cluster, and is dropped.
func (p *poll) change(alter func(now time.Time)) {
	if p.ctx.Err() != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	alter(p.config.Now())
	p.published = nil
}

// inspect looks at the state.
func inspect[T any](p *poll, look func(now time.Time) T) T {
	p.mu.Lock()
	defer p.mu.Unlock()
	return look(p.config.Now())
}
