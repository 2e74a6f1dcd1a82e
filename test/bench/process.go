package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/crd-registrar/registrar/internal/controlplane"
	"github.com/crd-registrar/registrar/internal/loopback"
)

const (
	// clockTicks is the unit of the CPU times in /proc, on every Linux.
	clockTicks = 100
	// quiet is how long a process must send nothing, and use next to no CPU, to count as settled.
	quiet    = 3 * time.Second
	quietCPU = 0.5
)

var succeeded = regexp.MustCompile(`(?m)^registrar_reconciles_total\{controller="resource",.*result="success"\} (\S+)`)

// process is a running contender.
type process struct {
	*controlplane.Process
	t              *trial
	started        time.Time
	before         tally
	metrics, pprof string
	stopWatching   context.CancelFunc
}

func (t *trial) freeAddress() string {
	address, err := loopback.FreeAddress(t.ctx)
	t.must(err)
	return address
}

// start runs the trial's contender. If it ends by itself, so does the trial.
func (t *trial) start(j job, more ...string) *process {
	p := &process{t: t, before: t.requests(), metrics: t.freeAddress(), pprof: t.freeAddress()}
	args := append(t.contender.args(p, j), more...)
	var err error
	p.started = time.Now()
	p.Process, err = t.plane.StartProcess(t.contender.program(t.options), append(args, "--kubeconfig="+t.plane.Kubeconfig)...)
	t.must(err)
	var ctx context.Context
	ctx, p.stopWatching = context.WithCancel(t.ctx)
	go func() {
		for ctx.Err() == nil {
			if err := p.Err(); err != nil && ctx.Err() == nil {
				t.abort(fmt.Errorf("%w%s", err, p.LogTail()))
			}
			time.Sleep(time.Second)
		}
	}()
	return p
}

func (p *process) stop() {
	p.stopWatching()
	_ = p.Stop() // How a contender exits is not measured.
}

func (t *trial) requests() tally {
	sum, err := t.audit.count()
	t.must(err)
	return sum
}

func (p *process) requests() tally { return p.t.requests().minus(p.before) }

// settle waits until the process has at least so many watches and has gone quiet. It returns the CPU seconds so far.
func (p *process) settle(watches int) float64 {
	var last tally
	since, cpu := time.Now(), p.cpu()
	p.t.until("the process to go quiet", func() bool {
		if now, used := p.requests(), p.cpu(); now != last || now.watches < watches || used-cpu > quietCPU {
			last, since, cpu = now, time.Now(), used
		}
		return time.Since(since) > quiet
	})
	return p.cpu()
}

// restart measures the start of another process, which finds a job done.
func (t *trial) restart(j job) {
	p := t.start(j)
	t.figures[restartCPU] = p.settle(j.kinds)
	t.figures[restartWrites], t.figures[restartReads] = float64(p.requests().writes), float64(p.requests().reads)
	if t.contender != registrar {
		return
	}
	// Doing nothing at all would be cheaper still.
	var reconciles float64
	for _, series := range succeeded.FindAllStringSubmatch(p.page(p.metrics, "/metrics"), -1) {
		reconciles += p.number(series[1])
	}
	if reconciles < float64(j.total()) {
		t.must(fmt.Errorf("the restart has checked only %v of %d objects", reconciles, j.total()))
	}
}

func (p *process) proc(name string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.PID(), name))
	p.t.must(err)
	return string(text)
}

func (p *process) number(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	p.t.must(err)
	return value
}

func (p *process) cpu() float64 {
	stat := p.proc("stat")
	fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
	const user, system = 11, 12
	return (p.number(fields[user]) + p.number(fields[system])) / clockTicks
}

// find returns the number after a name at the start of a line.
func (p *process) find(text, name string) float64 {
	match := regexp.MustCompile(`(?m)^` + name + `:?\s+(\S+)`).FindStringSubmatch(text)
	if match == nil {
		p.t.must(fmt.Errorf("the process shows no %s", name))
	}
	return p.number(match[1])
}

func (p *process) peakMiB() float64 { return p.find(p.proc("status"), "VmHWM") / 1024 }

// fileMiB is the part of the resident size that the kernel can take back, and read again from disk.
func (p *process) fileMiB() float64 { return p.find(p.proc("status"), "RssFile") / 1024 }

func (p *process) get(address, path string) (string, error) {
	request, err := http.NewRequestWithContext(p.t.ctx, http.MethodGet, "http://"+address+path, nil)
	if err != nil {
		return "", err
	}
	request.Close = true // An idle connection would count among the goroutines.
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

func (p *process) page(address, path string) string {
	page, err := p.get(address, path)
	p.t.must(err)
	return page
}

// goroutines comes after the other figures, since a scrape costs CPU and memory.
func (p *process) goroutines() float64 { return p.find(p.page(p.metrics, "/metrics"), "go_goroutines") }

// profile records the manager's CPU from now on, if profiles were asked for. The result waits for that, and adds the heap.
func (p *process) profile(duration time.Duration) (finish func()) {
	if p.t.profiles == "" || p.t.contender != registrar {
		return func() {}
	}
	recorded := make(chan string, 1)
	go func() {
		for p.t.ctx.Err() == nil {
			if page, err := p.get(p.pprof, fmt.Sprint("/debug/pprof/profile?seconds=", duration.Seconds())); err == nil {
				recorded <- page
				break
			}
			time.Sleep(10 * time.Millisecond)
		}
		close(recorded)
	}()
	return func() {
		for suffix, content := range map[string]string{".cpu": <-recorded, ".heap": p.page(p.pprof, "/debug/pprof/heap?gc=1")} {
			p.t.must(os.WriteFile(filepath.Join(p.t.profiles, p.t.name+suffix), []byte(content), 0o644))
		}
	}
}
