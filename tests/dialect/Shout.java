import org.apache.hadoop.hive.ql.exec.UDF;

@SuppressWarnings("deprecation")
public class Shout extends UDF {
  public String evaluate(String text) {
    return text + "!";
  }
}
