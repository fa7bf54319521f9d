package pool

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// world stands for the machine, and reports whatever the pool must never let happen.
type world struct {
	t                      *testing.T
	mu                     sync.Mutex
	started, live, running int
	mostLive, mostRunning  int
}

type fake struct {
	world   *world
	key     string
	users   []*Job[*fake]
	spoiled bool
}

func (f *fake) Stop() {
	f.world.mu.Lock()
	defer f.world.mu.Unlock()
	if f.world.live--; len(f.users) > 0 {
		f.world.t.Error("an environment was stopped while in use")
	}
}

func (w *world) job(family, key string) Job[*fake] {
	return Job[*fake]{
		Family: family, Key: family + key, Weight: 1, Capacity: 8,
		Start: func(context.Context) (*fake, error) {
			time.Sleep(3 * time.Second)
			w.mu.Lock()
			defer w.mu.Unlock()
			w.started, w.live, w.mostLive = w.started+1, w.live+1, max(w.mostLive, w.live+1)
			return &fake{world: w, key: family + key}, nil
		},
		Fits:  func(f *fake) bool { return f.key == family+key },
		Adapt: func(_ context.Context, f *fake) error { f.key = family + key; return nil },
	}
}

func (w *world) enter(f *fake, job *Job[*fake]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, other := range f.users {
		if job.Exclusive || other.Exclusive || slices.ContainsFunc(job.Claims, func(c string) bool { return slices.Contains(other.Claims, c) }) {
			w.t.Error("two jobs that conflict share an environment")
		}
	}
	if f.key != job.Key || f.spoiled {
		w.t.Errorf("job %s got environment %+v", job.Key, f)
	}
	f.users, f.spoiled = append(f.users, job), job.Disposable
	w.running, w.mostRunning = w.running+1, max(w.mostRunning, w.running+1)
}

func (w *world) run(size int, jobs []Job[*fake], cleanUp func(i int) time.Duration) {
	p := New[*fake](Options{Size: size, Starts: 2, Patience: 15 * time.Second})
	var all sync.WaitGroup
	for i, lease := range p.Enqueue(jobs...) {
		all.Go(func() {
			f, err := lease.Wait(context.Background())
			if err != nil {
				w.t.Error(err)
				return
			}
			w.enter(f, &jobs[i])
			time.Sleep(time.Duration(5+i%7) * time.Second)
			w.mu.Lock()
			w.running--
			w.mu.Unlock()
			lease.Release(func(ctx context.Context) error {
				select {
				case <-time.After(cleanUp(i)):
				case <-ctx.Done():
				}
				w.mu.Lock()
				defer w.mu.Unlock()
				f.users = slices.DeleteFunc(f.users, func(j *Job[*fake]) bool { return j == &jobs[i] })
				return ctx.Err()
			})
		})
	}
	all.Wait()
	p.Close()
	if w.live != 0 || w.mostLive > size || w.mostRunning > 8 {
		w.t.Errorf("%d environments left, %d at once, %d jobs at once", w.live, w.mostLive, w.mostRunning)
	}
}

func TestJobsShareOneEnvironmentAndNobodyWaitsForCleanUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, began := &world{t: t}, time.Now()
		w.run(4, slices.Repeat([]Job[*fake]{w.job("a", "")}, 24), func(int) time.Duration { return time.Hour })
		if w.started != 1 || w.mostRunning != 8 || time.Since(began) > time.Minute {
			t.Errorf("%d started, %d at once, in %s of virtual time", w.started, w.mostRunning, time.Since(began))
		}
	})
}

func TestAFailedStartIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		starts, broken := 0, errors.New("broken")
		job := (&world{t: t}).job("a", "")
		job.Start = func(context.Context) (*fake, error) { starts++; return nil, broken }
		p := New[*fake](Options{Size: 1, Starts: 1})
		defer p.Close()
		for _, lease := range p.Enqueue(slices.Repeat([]Job[*fake]{job}, 20)...) {
			if _, err := lease.Wait(t.Context()); !errors.Is(err, broken) || starts != 1 {
				t.Errorf("got %v after %d starts", err, starts)
			}
			lease.Release(nil)
		}
	})
}

// A deadlock fails this too: synctest panics when every goroutine is blocked.
func TestPropertyConflictingJobsNeverMeet(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			random, w := rand.New(rand.NewPCG(seed, 6)), &world{t: t}
			jobs := make([]Job[*fake], 30)
			for i := range jobs {
				jobs[i] = w.job(fmt.Sprint(random.IntN(3)), fmt.Sprint(random.IntN(2)))
				jobs[i].Claims = []string{fmt.Sprint(random.IntN(8))}
				jobs[i].Disposable = random.IntN(10) == 0
				jobs[i].Exclusive = jobs[i].Disposable || random.IntN(10) == 0
			}
			w.run(1+random.IntN(4), jobs, func(i int) time.Duration { return time.Duration(i*i%40) * time.Second })
		})
	}
}

func TestPropertyLoneJobsHaveOneEnvironmentAtATime(t *testing.T) {
	for seed := range uint64(100) {
		synctest.Test(t, func(t *testing.T) {
			random, w := rand.New(rand.NewPCG(seed, 7)), &world{t: t}
			jobs, spoilers := make([]Job[*fake], 20), 0
			for i := range jobs {
				jobs[i] = w.job(fmt.Sprint(random.IntN(3)), fmt.Sprint(random.IntN(2)))
				jobs[i].Lone, jobs[i].Capacity = true, 1
				if seed%2 == 1 && random.IntN(5) == 0 {
					jobs[i].Exclusive, jobs[i].Disposable, spoilers = true, true, spoilers+1
				}
			}
			w.run(4, jobs, func(i int) time.Duration { return time.Duration(i*i%40) * time.Second })
			if w.mostLive != 1 || spoilers == 0 && w.started > 6 {
				t.Errorf("seed %d: %d environments at once, and %d in all", seed, w.mostLive, w.started)
			}
		})
	}
}
