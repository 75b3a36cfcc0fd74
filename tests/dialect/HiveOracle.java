import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.Driver;
import org.apache.hadoop.hive.ql.processors.CommandProcessorResponse;
import org.apache.hadoop.hive.ql.session.SessionState;

/** Runs the statements of one JSON file in Hive itself, and writes their rows or errors to another. */
public class HiveOracle {
  public static void main(String[] arguments) throws Exception {
    HiveConf conf = new HiveConf(SessionState.class);
    SessionState.start(conf);
    ObjectMapper json = new ObjectMapper();
    List<Object> results = new ArrayList<>();
    for (String statement : json.readValue(new File(arguments[0]), String[].class)) {
      results.add(run(new Driver(conf), statement));
    }
    json.writeValue(new File(arguments[1]), results);
    System.exit(0);
  }

  private static Map<String, Object> run(Driver driver, String statement) throws Exception {
    CommandProcessorResponse response = driver.run(statement);
    if (response.getResponseCode() != 0) {
      return Map.of("error", response.getErrorMessage());
    }
    List<String> rows = new ArrayList<>();
    driver.setMaxRows(Integer.MAX_VALUE);
    driver.getResults(rows);
    driver.close();
    return Map.of("rows", rows);
  }
}
