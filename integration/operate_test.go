package integration

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"shoal/integration/internal/harness"
)

func TestRollingRestartLetsCommitsFinish(t *testing.T) {
	t.Parallel()
	d := harness.New(t, "--min-threshold", "1")
	workers := []*harness.Worker{d.StartWorker(), d.StartWorker()}
	stopLoad := startLoad(t, d, 1, 1000)
	for _, worker := range workers {
		worker.AwaitMetric("shoal_events_kept_total", func(kept float64) bool { return kept > 0 })
		worker.Stop()
		worker.Start().AwaitReady()
	}
	stopLoad()
	d.Check()

	// A new owner may fence the last commit of the old one, but no others.
	const handovers = 5 * 3
	aborts := slices.DeleteFunc(d.Broker.ReadWithMarkers(d.Topic("state")), func(r *kgo.Record) bool {
		var key kmsg.ControlRecordKey
		return !r.Attrs.IsControl() || key.ReadFrom(r.Key) != nil || key.Type != kmsg.ControlRecordKeyTypeAbort
	})
	require.LessOrEqual(t, len(aborts), handovers)
}

// longSession is for tests that count what a sampler reads. One that a busy
// machine costs its session reads some records again.
var longSession = []string{"--session-timeout", "30s"}

func TestExpiredGroupOffsetsRereadNothing(t *testing.T) {
	t.Parallel()
	d, worker, stream := withHistory(harness.NewBroker(t), longSession...)
	deleted, err := d.Admin.DeleteGroups(t.Context(), d.Topic("samplers"), d.Topic("owners"))
	require.NoError(t, err)
	require.NoError(t, deleted.Error())

	worker.Start()
	d.Send(stream.Next(500)...)
	d.Drain()
	require.EqualValues(t, 500, worker.Metric("shoal_records_read_total"))
	awaitForwarded(t, d)
	d.Check()
}

func TestBadRecordsAreSetAsideAndTheStreamGoesOn(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t), harness.NewStream(1)
	d.CreateTopic(d.Inputs[0], 1, map[string]*string{"max.message.bytes": new("16000000")})
	d.Producer = d.Broker.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(16_000_000))
	worker := d.StartWorker(longSession...)
	bad := []string{
		" ", "not JSON", "\xff\xfe", `{"src":"ada"`, `{"dst":"bo"}`,
		strings.Repeat("[", 100_000),
		harness.Record{Src: strings.Repeat("a", 100_000), Dst: harness.Names{"bo"}}.String(),
		harness.Record{Src: "ada", Dst: harness.Names{"bo"}, Weight: 1e300}.String(),
		harness.Record{Src: "ada", Dst: harness.Names{"bo"}, Graph: "a/b"}.String(),
		harness.Record{Src: "ada", Dst: harness.Names{"bo"}, Time: time.Now().AddDate(10, 0, 0)}.String(),
	}
	tooLargeToKeep := strings.Repeat("x", 8_000_000)
	good := stream.Next(500)
	d.Send(append(bad, tooLargeToKeep, `{"src":"ada","dst":"ada"}`)...)
	d.Produce(&kgo.Record{Topic: d.Inputs[0], Key: []byte("a tombstone")})
	d.Send(good...)
	d.Drain()
	require.EqualValues(t, 2, worker.Metric("shoal_records_skipped_total"))

	rejected := d.Broker.Read(d.Topic("rejected"))
	require.Len(t, rejected, len(bad)+1)
	for i, value := range bad {
		require.Equal(t, value, string(rejected[i].Value))
		require.True(t, slices.ContainsFunc(rejected[i].Headers, func(h kgo.RecordHeader) bool {
			return strings.HasSuffix(h.Key, "offset") && string(h.Value) == strconv.Itoa(i)
		}), "record %d has headers %s", i, rejected[i].Headers)
	}
	d.CheckEdges(harness.Replay(harness.Deal("", 1, good)))
}

func TestTransactionalInputCountsOnlyWhatCommits(t *testing.T) {
	t.Parallel()
	d, stream := harness.New(t), harness.NewStream(1)
	d.StartWorker()
	producer := d.Broker.Client(kgo.TransactionalID(d.Name), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for _, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		require.NoError(t, producer.BeginTransaction())
		require.NoError(t, producer.ProduceSync(t.Context(), harness.Deal(d.Inputs[0], 6, stream.Next(500))...).FirstErr())
		require.NoError(t, producer.EndTransaction(t.Context(), end))
	}
	require.NotEmpty(t, d.Check())
}

// Brokers limit a fetch by its compressed size, and this backlog fits in one.
func TestCompressedBacklogDoesNotMultiplyMemory(t *testing.T) {
	t.Parallel()
	const records, recordBytes = 4000, 250_000
	d := harness.RealBroker(t).Deploy()
	d.CreateTopic(d.Inputs[0], 6, nil)
	d.Producer = d.Broker.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	padding := strings.Repeat("x", recordBytes)
	for i := range records / 100 {
		d.Send(slices.Repeat([]string{fmt.Sprintf(`{"src":"ada","dst":"v%d","unused":"%s"}`, i, padding)}, 100)...)
	}
	worker := d.StartWorker()
	require.Equal(t, records, d.Drain().Graphs[0].Retained)
	require.Less(t, worker.PeakMemory(), records*recordBytes/2)
}

func TestWorkerThatCannotStartSaysWhyInOneLine(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	running := d.StartWorker()
	for want, flags := range map[string][]string{
		"cannot reach Kafka": {"--brokers", harness.FreeAddr(t), "--connect-timeout", "200ms"},
		"--max-edges":        {"--max-edges", "0"},
		"is in use":          {"--data-dir", running.DataDir},
		"does not exist":     {"--input", d.Topic("egdes")},
	} {
		worker := d.NewWorker(flags...).Start()
		require.Contains(t, worker.AwaitRefusal(), want)
		// Before it there is at most the line that names the build.
		require.Equal(t, 1, strings.Count(worker.Log(), "\n")-strings.Count(worker.Log(), `"message":"starting"`), worker.Log())
	}
}

func TestStartingWorkerOutlastsABrokerThatGoesAway(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	worker := d.NewWorker().Intercept()
	settingUp := worker.Proxy.Trap(harness.Point{Key: kmsg.ListOffsets})
	worker.Start()
	harness.Await(t, "the set-up", settingUp.Sprung)
	worker.Proxy.Down.Store(true)
	settingUp.Cut()
	worker.AwaitLog("waiting for the brokers")
	worker.Proxy.Down.Store(false)
	worker.AwaitReady()
	d.Send(harness.NewStream(1).Next(500)...)
	d.Check()
}

func TestTailSaysWhyItPrintsNothing(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.StartWorker()
	d.Send(`{"src":"a","dst":"b"}`)
	d.Drain()
	require.Contains(t, harness.Run(t, d.Command("tail", "--all", "--exit", "--graph", "typo")).Stderr, `there is no graph "typo"`)
	require.Contains(t, harness.Run(t, d.Command("tail", "--rings", "--exit")).Stderr, "runs without --rings")
	require.Empty(t, harness.Run(t, d.Command("tail", "--all", "--exit")).Stderr)
}
