import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** Hadoop's daemons in one process, as the files on the class path configure them. */
public class Cluster {
  public static void main(String[] arguments) throws Exception {
    try {
      startAll(List.of(arguments).contains("hdfs"));
    } catch (Throwable failure) {
      // The daemons' threads would keep the process.
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void startAll(boolean hasHdfs) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    if (hasHdfs) {
      NameNode.format(new HdfsConfiguration());
      NameNode.createNameNode(new String[0], new HdfsConfiguration());
      DataNode.createDataNode(new String[0], new HdfsConfiguration());
    }
    start(new ResourceManager());
    start(new NodeManager());
    Files.createFile(Path.of("started"));
    Thread.currentThread().join();
  }

  private static void start(Service daemon) {
    daemon.init(new YarnConfiguration());
    daemon.start();
  }
}
