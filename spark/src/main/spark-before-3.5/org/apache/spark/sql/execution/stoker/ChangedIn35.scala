package org.apache.spark.sql.execution.stoker

import java.util.UUID

import org.apache.hadoop.fs.FileStatus
import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, RebalancePartitions}
import org.apache.spark.sql.execution.adaptive.QueryStageExec
import org.apache.spark.sql.execution.datasources.{PartitionDirectory, PartitionedFile}
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeLike, ShuffleExchangeExec}
import org.apache.spark.sql.execution.stoker.planner.OptionalOperator
import org.apache.spark.sql.execution.{FileSourceScanExec, SparkPlan}

trait ChangedIn35 {
  type ExchangeStage = QueryStageExec

  def operatorFrom35(plan: SparkPlan): Option[OptionalOperator] = None

  def pythonOperators: Set[String] = Set.empty

  def withPartialGroupLimits(plan: SparkPlan): SparkPlan = plan

  def injectRulesFrom35(extensions: SparkSessionExtensions): Unit = ()

  def advisorySizeOf(shuffle: ShuffleExchangeExec): Option[Long] = None

  /** The size is the session's. */
  def rebalanced(keys: Seq[Expression], query: LogicalPlan, bytes: Long): LogicalPlan = RebalancePartitions(keys, query)

  def filesIn(folder: PartitionDirectory): Seq[FileStatus] = folder.files

  def metadataOf(scan: FileSourceScanExec): Option[PartitionedFile => InternalRow] =
    if (scan.output.size > scan.requiredSchema.size + scan.relation.partitionSchema.size) None
    else Some(_ => InternalRow.empty)
}

trait BroadcastExchangeShim extends BroadcastExchangeLike {
  override val runId: UUID = UUID.randomUUID

  protected def claimJobs(): Unit = sparkContext.setJobGroup(runId.toString, nodeName, interruptOnCancel = true)

  protected def cancelClaimedJobs(): Unit = sparkContext.cancelJobGroup(runId.toString)
}
