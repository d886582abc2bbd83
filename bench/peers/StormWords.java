import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.storm.Config;
import org.apache.storm.LocalCluster;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.ShellBolt;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.IRichBolt;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;

/** The word count on Storm in local mode. Arguments: book, interpreter, script. Prints the seconds from first to last ack. */
public class StormWords {
    static final CompletableFuture<Double> SECONDS = new CompletableFuture<>();
    static List<String> lines;

    public static class Lines extends BaseRichSpout {
        private transient SpoutOutputCollector collector;
        private int sent;
        private int acked;
        private long firstAck;

        public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector collector) {
            this.collector = collector;
        }

        public void nextTuple() {
            // The spout waits for the first line's ack before it sends more, so the bolts' start is not timed.
            if (sent < lines.size() && (sent == 0 || acked > 0)) {
                collector.emit(new Values(lines.get(sent)), sent++);
            }
        }

        public void ack(Object id) {
            if (acked++ == 0) {
                firstAck = System.nanoTime();
            }
            if (acked == lines.size()) {
                SECONDS.complete((System.nanoTime() - firstAck) / 1e9);
            }
        }

        public void fail(Object id) {
            SECONDS.completeExceptionally(new IllegalStateException("line " + id + " failed"));
        }

        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("line"));
        }
    }

    public static class Script extends ShellBolt implements IRichBolt {
        Script(String... command) {
            super(command);
            changeChildCWD(false);
        }

        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("word"));
        }

        public Map<String, Object> getComponentConfiguration() {
            return null;
        }
    }

    public static void main(String[] args) {
        try {
            lines = Files.readAllLines(Path.of(args[0]));
            TopologyBuilder builder = new TopologyBuilder();
            builder.setSpout("lines", new Lines());
            builder.setBolt("split", new Script(args[1], args[2], "Split")).shuffleGrouping("lines");
            builder.setBolt("count", new Script(args[1], args[2], "Count"), 2).fieldsGrouping("split", new Fields("word"));
            Config config = new Config();
            config.setMaxSpoutPending(1000);
            new LocalCluster().submitTopology("words", config, builder.createTopology());
            System.out.println("seconds " + SECONDS.get());
            Runtime.getRuntime().halt(0);
        } catch (Exception error) {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }
}
