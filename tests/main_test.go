package tests

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/internal/synccheck"
	"github.com/vktensor/vktensor/vk"
)

var (
	collect   = flag.Bool("gc", false, "loop runtime.GC in another goroutine throughout")
	validated = os.Getenv("VKT_VALIDATE") != "0"
	// shared serves most tests, so that each pipeline compiles once.
	shared *engine.Engine
	target *launch.Target
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25", "rapid.nofailfile": "true", "rapid.shrinktime": "5s"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	flag.Parse()
	if err := setUp(); err != nil {
		fmt.Fprintln(os.Stderr, "the suite needs a Vulkan device and the validation layer; make test sets both up:", err)
		os.Exit(1)
	}
	if *collect {
		go loopGC(nil)
	}
	status := m.Run()
	_ = shared.Close()
	if messages := vk.ValidationMessages(); messages != "" {
		fmt.Fprintln(os.Stderr, "FAIL: validation:", messages)
		status = 1
	}
	os.Exit(status)
}

func setUp() (err error) {
	if validated {
		if err := errors.Join(synccheck.Enable(synccheck.WithinSubmissions), vk.EnableValidation()); err != nil {
			return err
		}
	}
	if shared, err = engine.Open(engine.Device(os.Getenv("VKT_DEVICE"))); err != nil {
		return err
	}
	fmt.Printf("device: %s, %s\n", shared.Device().Name, shared.Device().Driver)
	return shared.NewStream(background, retarget(func(t *launch.Target) { target = t })).Close()
}

// loopGC collects until stop is closed. The pause lets the tests move on a machine of two cores.
func loopGC(stop <-chan struct{}) {
	for {
		runtime.GC()
		select {
		case <-stop:
			return
		case <-time.After(200 * time.Microsecond):
		}
	}
}

// retarget gives a stream a changed copy of the engine's target.
func retarget(change func(*launch.Target)) engine.StreamOption {
	return func(s *settings.Stream) {
		s.Target = func(t *launch.Target) *launch.Target {
			own := *t
			change(&own)
			return &own
		}
	}
}

// observe keeps the latest plan that a stream queued.
func observe(last **launch.Plan) engine.StreamOption {
	return func(s *settings.Stream) { s.Observe = func(p *launch.Plan) { *last = p } }
}

// open returns an engine of the test's own, and checks that it leaves no driver object behind.
func open(t *testing.T, options ...engine.Option) *engine.Engine {
	t.Helper()
	leaked := 0
	e, err := engine.Open(append(options, engine.Device(os.Getenv("VKT_DEVICE")), func(s *settings.Engine) { s.Closed = func(n int) { leaked = n } })...)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, e.Close())
		require.Zero(t, leaked, "driver objects left behind")
		require.Empty(t, vk.ValidationMessages())
	})
	return e
}
