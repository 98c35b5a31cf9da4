// Package harness runs the built shoal binary as separate processes against a
// broker, injects faults, and judges the outcome from outside.
//
//	d := harness.New(t)
//	worker := d.StartWorker()
//	d.Send(harness.NewStream(1).Next(10_000)...)
//	worker.Kill()
//	worker.Start()
//	d.Check()
//
// The broker is an embedded one unless SHOAL_TEST_BROKERS names another.
package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait. It is long because it only ever runs out on a failure.
var Patience = time.Minute

var buildDir string

// Main runs a package's tests and removes the binary afterwards. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "shoal-binary"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// Root returns the module's directory.
var Root = sync.OnceValue(func() string {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(err)
	}
	return filepath.Dir(strings.TrimSpace(string(out)))
})

// Binary returns the path of shoal, built once, with the race detector if the
// tests have it. SHOAL_TEST_BINARY names another build to test instead.
func Binary(t testing.TB) string {
	path, err := build()
	require.NoError(t, err)
	return path
}

var build = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("SHOAL_TEST_BINARY"); path != "" {
		return path, nil
	}
	if buildDir == "" {
		return "", errors.New("TestMain must call harness.Main")
	}
	path := filepath.Join(buildDir, "shoal")
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", raceEnabled()), "-o", path, "./cmd/shoal")
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building shoal: %w\n%s", err, out)
	}
	return path, dependOnSources()
})

func raceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// dependOnSources lists the module's directories. The go command notes that,
// and so does not reuse a cached result once the binary's sources have changed.
func dependOnSources() error {
	return filepath.WalkDir(Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
}

// NeedTool returns the path of a program. Without it the test is skipped, or
// fails if CI is true.
func NeedTool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Missing skips a test for want of something, or fails it if CI is true.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI must provide %s", what)
	}
	t.Skipf("needs %s", what)
}

// Result is what a finished command left behind.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Command prepares a run of shoal. It inherits none of the caller's SHOAL_
// variables, and does not outlive the test.
func Command(t testing.TB, args ...string) *exec.Cmd {
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, Binary(t), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SHOAL_") })
	cmd.Env = append(cmd.Env, "GORACE=atexit_sleep_ms=0")
	cmd.SysProcAttr = dieWithParent()
	return cmd
}

// Run runs a command to its end, whatever its exit code.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(t, cmd.Start())
	limit := time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait() // The exit code is the result.
	require.True(t, limit.Stop(), "%s did not end:\n%s", cmd, &stderr)
	requireNoCrash(t, stderr.String())
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Output runs a command that must succeed, and returns its standard output.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	result := Run(t, cmd)
	require.Zero(t, result.Code, "%s failed:\n%s", cmd, result.Stderr)
	return result.Stdout
}

func requireNoCrash(t testing.TB, stderr string) {
	t.Helper()
	for _, sign := range []string{"WARNING: DATA RACE", "\npanic: ", "\nfatal error: "} {
		if _, trace, found := strings.Cut("\n"+stderr, sign); found {
			t.Fatalf("shoal crashed: %s%.6000s", sign, trace)
		}
	}
}

// Eventually waits until condition returns nil, and fails the test with its
// last error once Patience has run out.
func Eventually(t testing.TB, condition func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", Patience, err)
		}
		time.Sleep(pause)
	}
}

// Await waits until a channel is closed.
func Await(t testing.TB, what string, done <-chan struct{}) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(Patience):
		t.Fatalf("after %s: still waiting for %s", Patience, what)
	}
}

// Unshare makes cmd run after a shell script, in a mount namespace of its own
// and any others named by unshare's flags.
func Unshare(t testing.TB, cmd *exec.Cmd, script string, namespaces ...string) {
	t.Helper()
	path := NeedTool(t, "unshare")
	flags := append([]string{"--user", "--map-root-user", "--mount"}, namespaces...)
	if exec.Command(path, append(flags, "true")...).Run() != nil {
		Missing(t, "user namespaces")
	}
	cmd.Path = path
	cmd.Args = slices.Concat([]string{path}, flags, []string{"sh", "-ec", script + `; exec "$@"`, "sh"}, cmd.Args)
}
