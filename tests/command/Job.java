import org.apache.spark.sql.SparkSession;

/** A job in a jar. */
public final class Job {
  public static void main(String[] arguments) {
    SparkSession spark = SparkSession.builder().appName("jar job").getOrCreate();
    spark.range(1000).selectExpr("id % 7 AS k").groupBy("k").count().write().mode("overwrite").parquet("from-jar");
    spark.stop();
  }
}
