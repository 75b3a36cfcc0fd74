package org.apache.spark.sql.execution.stoker.nodes

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.stoker.Settings
import org.apache.spark.sql.execution.stoker.runtime.NodeMetrics
import org.apache.spark.sql.execution.stoker.substrait._
import org.apache.spark.sql.execution.window.{Partial, WindowExec, WindowGroupLimitExec, WindowGroupLimitMode}
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}
import org.stoker.proto.{GroupLimit, Window}

case class StokerWindowExec(
    functions: Seq[NamedExpression],
    partition: Seq[Expression],
    order: Seq[SortOrder],
    child: SparkPlan)
    extends StokerOperator
    with UnaryExecNode {
  override protected def sparkEquivalent: SparkPlan = WindowExec(functions, partition, order, child)
  override protected def metricKeys: Seq[String] = NodeMetrics.Stateful
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override protected def details: Seq[Any] = {
    val lowering = new Lowering(Settings.disabled(conf))
    val shown = functions.map { function =>
      val window = new WindowLowering(order)
      val parts = window.rewrite(function) +: window.expressions
      val usesBridge = window.runsInSpark || parts.exists(lowering.lower(_).usesBridge)
      if (usesBridge) s"${Lowered.Bridge}($function)" else function.toString
    }
    Seq(shown, partition, order)
  }

  override protected def write(builder: PipelineBuilder): Relation = {
    val window = new WindowLowering(order)
    val results = functions.toList.map(window.rewrite)
    val writer = new WindowWriter(builder, builder.add(child), partition, order, window.calls)
    builder.project(writer.write(window.callColumns), child.output ++ results, output)
  }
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
