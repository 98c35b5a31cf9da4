package integration

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"shoal/integration/internal/harness"
)

func fetch(url string) (status int, body []byte, _ error) {
	response, err := http.Get(url)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

func TestDashboardAndAlertsUseMetricsThatExist(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	worker := d.StartWorker()
	d.Send(harness.NewStream(1).Next(500)...)
	d.Drain()

	metric := regexp.MustCompile(`\b(shoal|process|go)_\w+`)
	for _, file := range []string{"deploy/grafana/dashboards/shoal.json", "deploy/prometheus/alerts.yml"} {
		text, err := os.ReadFile(filepath.Join(harness.Root(), file))
		require.NoError(t, err)
		names := metric.FindAllString(string(text), -1)
		require.NotEmpty(t, names)
		harness.Eventually(t, func() error {
			_, exposed, err := fetch(worker.URL("/metrics"))
			for _, name := range names {
				if err == nil && !regexp.MustCompile(`(?m)^`+name+`[{ ]`).Match(exposed) {
					err = fmt.Errorf("%s uses %s, which a worker does not expose", file, name)
				}
			}
			return err
		})
	}
}
