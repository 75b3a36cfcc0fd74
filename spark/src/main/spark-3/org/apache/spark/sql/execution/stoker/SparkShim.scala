package org.apache.spark.sql.execution.stoker

import org.apache.spark.rdd.RDD
import org.apache.spark.scheduler.MapStatus
import org.apache.spark.shuffle.ShuffleWriteProcessor
import org.apache.spark.sql.catalyst.csv.CSVOptions
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution.command.{ExecutedCommandExec, ExplainCommand, LeafRunnableCommand}
import org.apache.spark.sql.execution.stoker.planner.Fallback
import org.apache.spark.sql.execution.{CommandExecutionMode, HiveResult, SparkPlan}
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.{DataFrame, Dataset, Row, SparkSession, SparkSessionExtensions, Strategy}
import org.apache.spark.{Partition, ShuffleDependency, SparkUpgradeException, TaskContext}

/** What differs in Spark 3. */
object SparkShim extends ChangedIn34 with ChangedIn35 with ChangedIn41 with ChangedIn42 {
  type HttpRequest = javax.servlet.http.HttpServletRequest

  def frameOf(session: SparkSession, plan: LogicalPlan): DataFrame = Dataset.ofRows(session, plan)

  /** Writes a value that is not null as Spark's Thrift server does. */
  def hiveFormatter(dataType: DataType): Any => String = {
    val times = HiveResult.getTimeFormatters
    value => HiveResult.toHiveString((value, dataType), nested = false, times)
  }

  /** Comma-separated settings of Spark's, and what the plugin adds to each. */
  def listSettings: Map[String, String] = Map.empty

  /** This version has no way to extend EXPLAIN but to replace the command. */
  def injectExplain(extensions: SparkSessionExtensions): Unit = extensions.injectPlannerStrategy { _ =>
    new Strategy {
      override def apply(plan: LogicalPlan): Seq[SparkPlan] =
        Seq(plan).collect { case explain: ExplainCommand => ExecutedCommandExec(StokerExplainCommand(explain)) }
    }
  }

  /** For a schema with no default values. Patch releases brought the option. */
  def prunesColumns(options: CSVOptions): Boolean = options.getClass.getMethods
    .find(_.getName == "isColumnPruningEnabled")
    .fold(options.columnPruning)(_.invoke(options).asInstanceOf[Boolean])

  /** What a scan of files makes of an error. */
  def failureInFile(path: String, cause: Throwable): Throwable =
    if (!SparkRelease.isFrom35 || cause.isInstanceOf[SparkUpgradeException]) cause
    else QueryExecutionErrors.cannotReadFilesError(cause, path)
}

private case class StokerExplainCommand(explain: ExplainCommand) extends LeafRunnableCommand {
  override def output: Seq[Attribute] = explain.output

  override def run(session: SparkSession): Seq[Row] = explain.run(session).map(_.getString(0)).map {
    case text if text.startsWith("Error occurred") || text.contains("AnalysisException") => Row(text)
    case text =>
      val plan = session.sessionState.executePlan(explain.logicalPlan, CommandExecutionMode.SKIP).executedPlan
      Row(s"$text\n== Extended Information (${Fallback.Title}) ==\n${Fallback.explain(plan)}\n")
  }
}

abstract class ShuffleWriteProcessorShim extends ShuffleWriteProcessor {
  protected def writeRecords(
      input: Iterator[_],
      dependency: ShuffleDependency[_, _, _],
      mapId: Long,
      context: TaskContext): MapStatus

  override def write(
      rdd: RDD[_],
      dep: ShuffleDependency[_, _, _],
      mapId: Long,
      context: TaskContext,
      partition: Partition): MapStatus =
    writeRecords(rdd.iterator(partition, context), dep, mapId, context)
}
