package org.apache.spark.sql.execution.stoker.nodes

import org.apache.spark.sql.catalyst.expressions.SortOrder
import org.apache.spark.sql.catalyst.plans.physical.{Partitioning, SinglePartition}
import org.apache.spark.sql.execution.stoker.SparkShim
import org.apache.spark.sql.execution.stoker.runtime.NodeMetrics
import org.apache.spark.sql.execution.stoker.substrait.Relation
import org.apache.spark.sql.execution.{SortExec, SparkPlan, UnaryExecNode}

/** Sorts each partition. */
case class StokerSortExec(order: Seq[SortOrder], child: SparkPlan) extends StokerOperator with UnaryExecNode {
  override protected def sparkEquivalent: SparkPlan = SortExec(order, global = false, child)
  override protected def details: Seq[Any] = Seq(order)
  override protected def metricKeys: Seq[String] = NodeMetrics.Stateful
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override protected def write(builder: PipelineBuilder): Relation = builder.sort(builder.add(child), order)
}

/** The first `limit` rows of each partition, less the first `offset` of those. */
case class StokerTopNExec(limit: Int, offset: Int, order: Seq[SortOrder], child: SparkPlan)
    extends StokerOperator
    with UnaryExecNode {
  override protected def sparkEquivalent: SparkPlan =
    SparkShim.limitOf(limit, offset, SortExec(order, global = false, child))
  override def outputPartitioning: Partitioning =
    if (child.outputPartitioning.numPartitions == 1) SinglePartition else child.outputPartitioning
  override protected def details: Seq[Any] = Seq(limit, Some(s"offset=$offset").filter(_ => offset > 0), order)
  override protected def metricKeys: Seq[String] = NodeMetrics.Stateful
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override protected def write(builder: PipelineBuilder): Relation =
    builder.sort(builder.add(child), order, limit, offset)
}
