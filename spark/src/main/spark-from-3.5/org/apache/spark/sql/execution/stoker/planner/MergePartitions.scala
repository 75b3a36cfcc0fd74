package org.apache.spark.sql.execution.stoker.planner

import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, ShuffleQueryStageExec}
import org.apache.spark.sql.execution.command.DataWritingCommandExec
import org.apache.spark.sql.execution.{CoalescedPartitionSpec, ShufflePartitionSpec, SparkPlan}

/** Spark would keep a partition for each core, however small. Only WriteLayout's shuffle has a size of its own. */
object MergePartitions extends Rule[SparkPlan] {
  override def apply(plan: SparkPlan): SparkPlan = if (!plan.isInstanceOf[DataWritingCommandExec]) plan
  else
    plan.transformDown {
      case read @ AQEShuffleReadExec(stage: ShuffleQueryStageExec, specs) if stage.advisoryPartitionSize.nonEmpty =>
        read.makeCopy(Array(stage, merge(specs, stage.advisoryPartitionSize.get)))
    }

  private def merge(specs: Seq[ShufflePartitionSpec], bytes: Long): Seq[ShufflePartitionSpec] =
    specs
      .foldLeft(List.empty[ShufflePartitionSpec]) {
        case (CoalescedPartitionSpec(start, end, Some(size)) :: earlier, CoalescedPartitionSpec(next, last, Some(more)))
            if end <= next && size + more <= bytes =>
          CoalescedPartitionSpec(start, last, size + more) :: earlier
        case (earlier, spec) => spec :: earlier
      }
      .reverse
}
