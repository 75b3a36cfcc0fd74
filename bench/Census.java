import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.storage.BroadcastBlockId;

/** Keeps in a file the most broadcasts that a driver has held at once. Each has one first piece. */
public class Census extends SparkListener {
  private final Path file;
  private int peak;

  public Census(SparkConf conf) {
    file = Path.of(conf.get("spark.census.file"));
    Executors
        .newSingleThreadScheduledExecutor(task -> {
          Thread thread = new Thread(task);
          thread.setDaemon(true);
          return thread;
        })
        .scheduleWithFixedDelay(this::count, 0, 50, TimeUnit.MILLISECONDS);
  }

  private void count() {
    int now = SparkEnv.get().blockManager().blockInfoManager().entries().count(
        entry -> entry._1() instanceof BroadcastBlockId id && id.field().equals("piece0"));
    if (now <= peak)
      return;
    peak = now;
    try {
      Path unfinished = Files.writeString(Path.of(file + ".new"), Integer.toString(peak));
      Files.move(unfinished, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
