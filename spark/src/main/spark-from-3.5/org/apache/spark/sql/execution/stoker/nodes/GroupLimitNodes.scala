package org.apache.spark.sql.execution.stoker.nodes

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.stoker.planner.OptionalOperator
import org.apache.spark.sql.execution.stoker.runtime.NodeMetrics
import org.apache.spark.sql.execution.stoker.substrait._
import org.apache.spark.sql.execution.window.{Partial, WindowGroupLimitExec, WindowGroupLimitMode}
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}
import org.stoker.proto.{GroupLimit, Window}

final class GroupLimitOperator(plan: WindowGroupLimitExec) extends OptionalOperator {
  override def names: List[String] = List(OptionalOperator.GroupLimit, "window")
  override def keys: Seq[Expression] = plan.partitionSpec ++ plan.orderSpec.map(_.child)
  override def obstacle: Option[String] = None
  override def native(input: SparkPlan): SparkPlan =
    StokerWindowGroupLimitExec(plan.partitionSpec, plan.orderSpec, plan.rankLikeFunction, plan.limit, plan.mode, input)
}

/** Keeps the rows of each partition whose rank is within the limit. */
case class StokerWindowGroupLimitExec(
    partition: Seq[Expression],
    order: Seq[SortOrder],
    rank: Expression,
    limit: Int,
    mode: WindowGroupLimitMode,
    child: SparkPlan)
    extends StokerOperator
    with UnaryExecNode {
  override protected def sparkEquivalent: SparkPlan = WindowGroupLimitExec(partition, order, rank, limit, mode, child)
  override protected def details: Seq[Any] = Seq(partition, order, rank.prettyName, limit, mode)
  override protected def metricKeys: Seq[String] = NodeMetrics.Stateful
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override protected def write(builder: PipelineBuilder): Relation = {
    val window = new WindowLowering(order)
    val frame = SpecifiedWindowFrame(RowFrame, UnboundedPreceding, CurrentRow)
    val column = window.rewrite(WindowExpression(rank, WindowSpecDefinition(partition, order, frame)))
    val ranked = new WindowWriter(builder, builder.add(child), partition, order, window.calls).write(window.callColumns)
    builder.withoutKeys(builder.filter(ranked, Seq(LessThanOrEqual(column, Literal(limit)))), output)
  }
}

/** Stands for a partial group limit and its sort. Its rows come in no order, and may rank beyond the limit. */
case class StokerPartialGroupLimitExec(
    partition: Seq[Expression],
    order: Seq[SortOrder],
    rank: Expression,
    limit: Int,
    child: SparkPlan)
    extends StokerOperator
    with UnaryExecNode {
  override protected def sparkEquivalent: SparkPlan =
    WindowGroupLimitExec(partition, order, rank, limit, Partial, child)
  override def outputOrdering: Seq[SortOrder] = Nil
  override protected def details: Seq[Any] = Seq(partition, order, rank.prettyName, limit)
  override protected def metricKeys: Seq[String] = NodeMetrics.Stateful
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override protected def write(builder: PipelineBuilder): Relation = {
    val keys = partition.map(SortOrder(_, Ascending)) ++ order
    val (keyed, fields) = builder.withKeys(builder.add(child), keys.map(_.child))
    val (partitionSorts, orderSorts) = fields.zip(keys).map((Messages.sortField _).tupled).splitAt(partition.size)
    val message = GroupLimit.newBuilder.setLimit(limit).setRanking(ranking)
    partitionSorts.foreach(sort => message.addPartition(sort))
    orderSorts.foreach(sort => message.addOrder(sort))
    builder.withoutKeys(keyed.copy(rel = Messages.extension(keyed.rel, message.build)), output)
  }

  private def ranking: Window.Ranking.Kind = rank match {
    case _: RowNumber => Window.Ranking.Kind.ROW_NUMBER
    case _: Rank => Window.Ranking.Kind.RANK
    case _: DenseRank => Window.Ranking.Kind.DENSE_RANK
  }
}
