package org.apache.spark.sql.execution.stoker

import scala.util.Try

import org.apache.spark.scheduler.MapStatus
import org.apache.spark.shuffle.ShuffleWriteProcessor
import org.apache.spark.sql.catalyst.csv.CSVOptions
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.datasources.v2.FileDataSourceV2
import org.apache.spark.sql.execution.stoker.planner.Fallback
import org.apache.spark.sql.execution.{HiveResult, SparkPlan}
import org.apache.spark.sql.types.{DataType, StructType}
import org.apache.spark.sql.{DataFrame, ExtendedExplainGenerator, SparkSession, SparkSessionExtensions, classic}
import org.apache.spark.{ShuffleDependency, TaskContext}

/** What differs in Spark 4. */
object SparkShim extends ChangedIn34 with ChangedIn35 with ChangedIn41 with ChangedIn42 {
  type HttpRequest = jakarta.servlet.http.HttpServletRequest

  def frameOf(session: SparkSession, plan: LogicalPlan): DataFrame =
    classic.Dataset.ofRows(session.asInstanceOf[classic.SparkSession], plan)

  /** Writes a value that is not null as Spark's Thrift server does. */
  def hiveFormatter(dataType: DataType): Any => String = {
    val (times, binary) = (HiveResult.getTimeFormatters, HiveResult.getBinaryFormatter)
    value => HiveResult.toHiveString((value, dataType), nested = false, times, binary)
  }

  /** Comma-separated settings of Spark's, and what the plugin adds to each. */
  def listSettings: Map[String, String] = Map("spark.sql.extendedExplainProviders" -> classOf[StokerExplain].getName)

  def injectExplain(extensions: SparkSessionExtensions): Unit = ()

  /** For a schema with no default values. */
  def prunesColumns(options: CSVOptions): Boolean = options.isColumnPruningEnabled(new StructType)

  /** What a scan of files makes of an error. */
  def failureInFile(path: String, cause: Throwable): Throwable =
    Try(FileDataSourceV2.attachFilePath(path, cause)).fold(identity, identity)
}

class StokerExplain extends ExtendedExplainGenerator {
  override def title: String = Fallback.Title
  override def generateExtendedInfo(plan: SparkPlan): String = Fallback.explain(plan)
}

abstract class ShuffleWriteProcessorShim extends ShuffleWriteProcessor {
  protected def writeRecords(
      input: Iterator[_],
      dependency: ShuffleDependency[_, _, _],
      mapId: Long,
      context: TaskContext): MapStatus

  override def write(
      inputs: Iterator[_],
      dep: ShuffleDependency[_, _, _],
      mapId: Long,
      mapIndex: Int,
      context: TaskContext): MapStatus =
    writeRecords(inputs, dep, mapId, context)
}
