package integration

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"shoal/integration/internal/harness"
)

// The tables have a surrogate key, a key of both ends, and the column types that Debezium encodes.
const debeziumTables = `
	CREATE TABLE follows (id int PRIMARY KEY, follower_id bigint NOT NULL, followee_id bigint, created_at timestamp NOT NULL);
	CREATE TABLE pairs (follower_id text, followee_id text, weight int NOT NULL, PRIMARY KEY (follower_id, followee_id));
	CREATE TABLE gifts (gift numeric(20) PRIMARY KEY, from_id numeric(12) NOT NULL, to_id numeric NOT NULL, weight numeric(6, 2), text text);
	ALTER TABLE gifts ALTER text SET STORAGE EXTERNAL;
	CREATE PUBLICATION dbz_publication FOR ALL TABLES;`

const debeziumEdges = `
	SELECT src, dst, sum(weight) FROM (
		SELECT follower_id::text AS src, followee_id::text AS dst, 1 AS weight FROM follows WHERE followee_id IS NOT NULL
		UNION ALL SELECT follower_id, followee_id, weight FROM pairs
		UNION ALL SELECT from_id::text, to_id::text, coalesce(weight, 1) FROM gifts
	) edges WHERE src <> dst GROUP BY src, dst`

// randomChanges writes one transaction a line. Keys are few, so that deleted rows soon come back.
func randomChanges(random *rand.Rand, count int) string {
	statements := []string{
		`INSERT INTO follows VALUES ($k, 9007199254740990 + $a, 9007199254740990 + $b, '2020-01-01') ON CONFLICT DO NOTHING`,
		`INSERT INTO follows VALUES ($k, $a, $b, now()) ON CONFLICT DO NOTHING`,
		`UPDATE follows SET followee_id = nullif($b, 0) WHERE id = $k`,
		`UPDATE follows SET id = (SELECT max(id) + 1 FROM follows) WHERE id = $k`,
		`DELETE FROM follows WHERE id = $k`,
		`BEGIN; DELETE FROM follows WHERE id = $k; INSERT INTO follows VALUES ($k, $a, $b, '2019-01-01'); COMMIT`,
		`BEGIN; DELETE FROM follows; ROLLBACK`,
		`INSERT INTO pairs VALUES ('u$a', 'u$b', 1) ON CONFLICT (follower_id, followee_id) DO UPDATE SET weight = pairs.weight + 1`,
		`DELETE FROM pairs WHERE follower_id = 'u$a' AND followee_id > 'u$b'`,
		`INSERT INTO gifts VALUES ($k, 32765 + $a, 32765 + $b, ($k + 1) / 4.0, repeat('word ', 600)) ON CONFLICT DO NOTHING`,
		`UPDATE gifts SET to_id = 32765 + $b, weight = nullif($a, 0) WHERE gift = $k`,
		`DELETE FROM gifts WHERE gift = $k`,
	}
	var script strings.Builder
	for range count {
		values := strings.NewReplacer("$k", strconv.Itoa(random.IntN(60)), "$a", strconv.Itoa(random.IntN(10)), "$b", strconv.Itoa(random.IntN(10)))
		script.WriteString(values.Replace(statements[random.IntN(len(statements))]) + ";\n")
	}
	return script.String()
}

func TestDebeziumEdgesEqualTheTables(t *testing.T) {
	jars := os.Getenv("SHOAL_TEST_DEBEZIUM")
	if jars == "" {
		t.Skip("needs make test-debezium")
	}
	psql := func(script string) string {
		cmd := exec.CommandContext(t.Context(), "psql", "--no-psqlrc", "--quiet", "--csv", "--tuples-only", "--set", "ON_ERROR_STOP=1")
		cmd.Stdin = strings.NewReader(script)
		return harness.Output(t, cmd)
	}
	seed, _ := strconv.ParseUint(cmp.Or(os.Getenv("SEED"), "1"), 10, 64)
	random := rand.New(rand.NewPCG(seed, 0))
	psql(debeziumTables + randomChanges(random, 300))

	const unwrap = "transforms=unwrap\ntransforms.unwrap.type=io.debezium.transforms.ExtractNewRecordState\n"
	const plain = "key.converter.schemas.enable=false\nvalue.converter.schemas.enable=false\ndecimal.handling.mode=string\n"
	broker, deployments, connectors := harness.NewBroker(t), map[string]*harness.Deployment{}, map[string]string{}
	for name, settings := range map[string]string{
		"enveloped": "", "enveloped_plain": plain, "unwrapped": unwrap,
		"unwrapped_plain": unwrap + plain + "transforms.unwrap.delete.tombstone.handling.mode=rewrite\n",
	} {
		d := broker.Deploy()
		d.Inputs = []string{d.Topic("public.follows"), d.Topic("public.pairs"), d.Topic("public.gifts")}
		for _, topic := range d.Inputs {
			d.CreateTopic(topic, 3, nil)
		}
		d.StartWorker("--preset", "debezium", "--input", strings.Join(d.Inputs, ","))
		deployments[name], connectors[name] = d, settings+"topic.prefix="+d.Name+"\n"
	}
	startConnect(t, jars, broker, connectors)

	// Changes go on while the connectors take their snapshots, and for a while after.
	harness.Eventually(t, func() error {
		if streaming := psql(randomChanges(random, 20) + "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'"); streaming != "4\n" {
			return fmt.Errorf("%s connectors are streaming", streaming)
		}
		return nil
	})
	psql(randomChanges(random, 2000) + `INSERT INTO pairs VALUES ('the', 'end', 1)`)

	want := harness.Edges{}
	for row := range strings.Lines(psql(debeziumEdges)) {
		cells := strings.Split(strings.TrimSpace(row), ",")
		want[harness.Pair{Src: cells[0], Dst: cells[1]}], _ = strconv.ParseFloat(cells[2], 64)
	}
	for _, name := range slices.Sorted(maps.Keys(deployments)) {
		d := deployments[name]
		awaitLastChange(t, d)
		d.Drain()
		for _, record := range broker.Read(d.Topic("rejected")) {
			t.Fatalf("%s: rejected %s: %s", name, record.Value, record.Headers[1].Value)
		}
		t.Logf("%s: %d pairs", name, len(want))
		d.CheckEdges(map[string]harness.Edges{"default": want})
	}
}

// awaitLastChange waits for the last row, and then until the other partitions' batches have come too.
func awaitLastChange(t *testing.T, d *harness.Deployment) {
	earlier := -1
	harness.Eventually(t, func() error {
		count, ended := 0, false
		for _, topic := range d.Inputs {
			for _, record := range d.Broker.Read(topic) {
				count, ended = count+1, ended || strings.Contains(string(record.Key), `"end"`)
			}
		}
		if ended && count == earlier {
			return nil
		}
		earlier = count
		return fmt.Errorf("still waiting for the last change, after %d records", count)
	})
}

// startConnect runs Kafka Connect with a Debezium connector for each of some settings.
func startConnect(t *testing.T, jars string, broker *harness.Broker, connectors map[string]string) {
	dir := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(dir, name+".properties")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	const converters = "key.converter=org.apache.kafka.connect.json.JsonConverter\nvalue.converter=org.apache.kafka.connect.json.JsonConverter\n"
	args := []string{
		"-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", filepath.Join(jars, "*"), "org.apache.kafka.connect.cli.ConnectStandalone",
		write("worker", converters+"listeners=http://127.0.0.1:0\nplugin.discovery=service_load\n"+
			"bootstrap.servers="+strings.Join(broker.Addrs, ",")+"\noffset.storage.file.filename="+filepath.Join(dir, "offsets")+"\n"),
	}
	for name, settings := range connectors {
		args = append(args, write(name, converters+settings+os.Expand(
			"connector.class=io.debezium.connector.postgresql.PostgresConnector\nplugin.name=pgoutput\nname="+name+"\nslot.name="+name+"\n"+
				"database.hostname=$PGHOST\ndatabase.port=$PGPORT\ndatabase.user=$PGUSER\ndatabase.dbname=$PGDATABASE\n", os.Getenv)))
	}
	connect := exec.CommandContext(t.Context(), harness.NeedTool(t, "java"), args...)
	connect.Stderr = t.Output()
	require.NoError(t, connect.Start())
	t.Cleanup(func() { _ = connect.Wait() }) // the test's end kills it
}
