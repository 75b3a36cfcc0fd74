package org.apache.spark.sql.execution.stoker

import org.apache.hadoop.fs.FileStatus
import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Expression, Literal}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, RebalancePartitions}
import org.apache.spark.sql.execution.adaptive.ExchangeQueryStageExec
import org.apache.spark.sql.execution.datasources.{PartitionDirectory, PartitionedFile}
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeLike, ShuffleExchangeExec}
import org.apache.spark.sql.execution.python.stoker.PythonCall
import org.apache.spark.sql.execution.stoker.moves.{BroadcastBySize, PartialGroupLimits}
import org.apache.spark.sql.execution.stoker.nodes.{GroupLimitOperator, PythonOperator}
import org.apache.spark.sql.execution.stoker.planner.{MergePartitions, OptionalOperator}
import org.apache.spark.sql.execution.window.WindowGroupLimitExec
import org.apache.spark.sql.execution.{FileSourceScanExec, SparkPlan}

trait ChangedIn35 {
  type ExchangeStage = ExchangeQueryStageExec

  def operatorFrom35(plan: SparkPlan): Option[OptionalOperator] = Some(plan).collect {
    case limit: WindowGroupLimitExec => new GroupLimitOperator(limit)
    case PythonCall(call) => new PythonOperator(plan, call)
  }

  def pythonOperators: Set[String] = PythonCall.Operators

  def withPartialGroupLimits(plan: SparkPlan): SparkPlan = PartialGroupLimits(plan)

  def injectRulesFrom35(extensions: SparkSessionExtensions): Unit = {
    extensions.injectQueryStageOptimizerRule(_ => MergePartitions)
    // Spark 3.5.0 lacks it.
    for (inject <- extensions.getClass.getMethods.find(_.getName == "injectQueryPostPlannerStrategyRule")) {
      inject.invoke(extensions, (_: Any) => BroadcastBySize)
    }
  }

  def advisorySizeOf(shuffle: ShuffleExchangeExec): Option[Long] = shuffle.advisoryPartitionSize

  def rebalanced(keys: Seq[Expression], query: LogicalPlan, bytes: Long): LogicalPlan =
    RebalancePartitions(keys, query, None, Some(bytes))

  def filesIn(folder: PartitionDirectory): Seq[FileStatus] = folder.files.map(_.fileStatus)

  /** The values of the fields of `_metadata` that the scan reads, unless only Spark can tell them. */
  def metadataOf(scan: FileSourceScanExec): Option[PartitionedFile => InternalRow] = {
    val names = scan.fileConstantMetadataColumns.map(_.name)
    val extractors = scan.relation.fileFormat.fileConstantMetadataExtractors
    Some(MetadataFields.extracting(names.toList.map(extractors)))
  }
}

// Apart from the trait, which a task could not serialize.
private object MetadataFields {
  def extracting(extractors: List[PartitionedFile => Any]): PartitionedFile => InternalRow =
    file => InternalRow.fromSeq(extractors.map(extract => Literal(extract(file)).value))
}

trait BroadcastExchangeShim extends BroadcastExchangeLike {

  /** Lets the jobs that this thread starts be cancelled with the broadcast. */
  protected def claimJobs(): Unit = {
    sparkContext.addJobTag(jobTag)
    sparkContext.setInterruptOnCancel(true)
  }

  protected def cancelClaimedJobs(): Unit = sparkContext.cancelJobsWithTag(jobTag)
}
