package integration

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"shoal/integration/internal/harness"
)

type composeService struct {
	Command     []string
	Environment map[string]string
	Volumes     []composeVolume
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
}

type composeVolume struct{ Type, Source, Target string }

// composeServices returns the services of every profile, as Compose reads them.
func composeServices(t *testing.T) map[string]composeService {
	cmd := exec.Command(harness.NeedTool(t, "docker-compose"), "--profile", "*", "config", "--format", "json")
	cmd.Dir = harness.Root()
	var file struct{ Services map[string]composeService }
	require.NoError(t, json.Unmarshal([]byte(harness.Output(t, cmd)), &file))
	return file.Services
}

func (s composeService) flag(name string) string { return s.Command[slices.Index(s.Command, name)+1] }

func TestComposeFileStaysOnLoopbackAndScales(t *testing.T) {
	t.Parallel()
	services := composeServices(t)
	for name, service := range services {
		for _, port := range service.Ports {
			require.Equal(t, "127.0.0.1", port.HostIP, name)
		}
	}
	worker := services["worker"]
	require.Empty(t, worker.Ports, "replicas cannot share a port")
	require.Contains(t, worker.Volumes, composeVolume{Type: "volume", Target: worker.flag("--data-dir")},
		"only an anonymous volume is each replica's own")
	require.Equal(t, worker.Command, services["shoal"].Command)
	require.Equal(t, worker.Environment, services["shoal"].Environment)
}

func TestWorkerRunsWithTheComposeFilesArguments(t *testing.T) {
	t.Parallel()
	service := composeServices(t)["worker"]
	if d := inContainer(t, service.Environment["SHOAL_BROKERS"], service.flag("--data-dir")); d != nil {
		startContained(t, d, service.flag("--data-dir"), 8080, service.Command, service.Environment)
		d.Send(harness.NewStream(1).Next(2000)...)
		d.Check()
	}
}

// inContainer runs the test again in namespaces that stand in for a container,
// and returns nil. In them the broker's name resolves, the data directory is
// private, and loopback is the only interface. There it returns a deployment.
func inContainer(t *testing.T, broker, dataDir string) *harness.Deployment {
	host, port, err := net.SplitHostPort(broker)
	require.NoError(t, err)
	if os.Getenv("SHOAL_TEST_CONTAINED") == "" {
		hosts := filepath.Join(t.TempDir(), "hosts")
		require.NoError(t, os.WriteFile(hosts, []byte("127.0.0.1 localhost container "+host+"\n"), 0o600))
		cmd := exec.Command(os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "SHOAL_TEST_CONTAINED=1", "SHOAL_TEST_BINARY="+harness.Binary(t),
			"IP="+harness.NeedTool(t, "ip"), "HOSTS="+hosts, "VOLUMES="+filepath.Dir(dataDir))
		harness.Unshare(t, cmd, `"$IP" link set lo up; hostname container
			mount --bind "$HOSTS" /etc/hosts; mount -t tmpfs tmpfs "$VOLUMES"`, "--net", "--uts")
		result := harness.Run(t, cmd)
		require.Contains(t, result.Stdout, "--- PASS", result.Stderr)
		return nil
	}
	number, err := strconv.Atoi(port)
	require.NoError(t, err)
	d := harness.Embedded(t, kfake.Ports(number)).Deploy()
	d.Rename("shoal")
	return d
}

// startContained starts a worker with exactly these arguments and variables.
func startContained(t *testing.T, d *harness.Deployment, dataDir string, port int, args []string, env map[string]string) *harness.Worker {
	worker, cmd := d.NewWorker(), harness.Command(t, args...)
	worker.DataDir, worker.Addr, cmd.Env = dataDir, "127.0.0.1:"+strconv.Itoa(port), nil
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return worker.StartCommand(cmd).AwaitReady()
}
