import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;

/**
 * Keeps each vertex's degree, exactly once: far less work than clustering, so a floor for the cost
 * of any clustering built on Kafka Streams. The store's changelog is its only output.
 *
 * <p>Arguments: BROKERS STATE_DIR APPLICATION_ID, then TOPIC EDGES for each pass. Each pass prints
 * its timings as JSON; all but the last warm the JVM up.
 */
public final class DegreeCount {
  private static final int THREADS = Runtime.getRuntime().availableProcessors();
  private static final JsonFactory JSON = new JsonFactory();
  private static final byte[] PRESENT = new byte[0];

  public static void main(String[] args) throws InterruptedException {
    for (int i = 3; i < args.length; i += 2) {
      time(settings(args[0], args[1], args[2] + "-" + i), args[i], Long.parseLong(args[i + 1]));
    }
  }

  /** The clock leaves out start-up, the rebalance and the last commit, in the job's favour. */
  private static void time(Properties settings, String topic, long edges)
      throws InterruptedException {
    LongAdder counted = new LongAdder();
    try (KafkaStreams streams = new KafkaStreams(topology(topic, counted), settings)) {
      streams.start();
      while (streams.state() != KafkaStreams.State.RUNNING) {
        pause(streams);
      }
      long began = System.nanoTime();
      long cpuBefore = cpuNanos();
      while (counted.sum() < 2 * edges) {
        pause(streams);
      }
      System.out.printf(
          Locale.ROOT,
          "{\"seconds\":%f,\"cpu\":%f}%n",
          (System.nanoTime() - began) / 1e9,
          (cpuNanos() - cpuBefore) / 1e9);
    }
  }

  private static Topology topology(String topic, LongAdder counted) {
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream(topic, Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .flatMap((key, edge) -> ends(edge))
        .repartition(
            Repartitioned.with(Serdes.String(), Serdes.ByteArray()).withNumberOfPartitions(THREADS))
        .peek((vertex, present) -> counted.increment())
        .groupByKey()
        .count(Materialized.with(Serdes.String(), Serdes.Long()));
    return builder.build();
  }

  private static List<KeyValue<String, byte[]>> ends(byte[] edge) {
    List<KeyValue<String, byte[]>> ends = new ArrayList<>(2);
    try (JsonParser parser = JSON.createParser(edge)) {
      for (JsonToken token; (token = parser.nextToken()) != null; ) {
        if (token == JsonToken.FIELD_NAME
            && (parser.currentName().equals("src") || parser.currentName().equals("dst"))) {
          ends.add(KeyValue.pair(parser.nextTextValue(), PRESENT));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return ends;
  }

  private static Properties settings(String brokers, String stateDir, String applicationId) {
    Properties settings = new Properties();
    settings.put("bootstrap.servers", brokers);
    settings.put("state.dir", stateDir);
    settings.put("application.id", applicationId);
    settings.put("processing.guarantee", "exactly_once_v2");
    // What Shoal uses under a backlog. The default, 100 ms, is slower.
    settings.put("commit.interval.ms", 1000);
    settings.put("num.stream.threads", THREADS);
    // Room for every vertex, so that reads seldom reach RocksDB.
    settings.put("statestore.cache.max.bytes", 1L << 30);
    settings.put("rocksdb.config.setter", RoomyRocksDb.class);
    settings.put("consumer.max.poll.records", 10_000);
    settings.put("buffered.records.per.partition", 20_000);
    settings.put("producer.batch.size", 512 << 10);
    settings.put("producer.linger.ms", 100);
    settings.put("producer.compression.type", "lz4");
    settings.put("producer.transaction.timeout.ms", 60_000);
    return settings;
  }

  /** Keeps the whole store in memory. A larger or smaller write buffer gains nothing. */
  public static final class RoomyRocksDb implements RocksDBConfigSetter {
    private final Cache blocks = new LRUCache(256L << 20);

    @Override
    public void setConfig(String store, Options options, Map<String, Object> configs) {
      BlockBasedTableConfig table = (BlockBasedTableConfig) options.tableFormatConfig();
      options.setTableFormatConfig(table.setBlockCache(blocks));
    }

    @Override
    public void close(String store, Options options) {
      blocks.close();
    }
  }

  private static void pause(KafkaStreams streams) throws InterruptedException {
    if (streams.state() == KafkaStreams.State.ERROR) {
      throw new IllegalStateException("the job failed");
    }
    Thread.sleep(10);
  }

  private static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }
}
