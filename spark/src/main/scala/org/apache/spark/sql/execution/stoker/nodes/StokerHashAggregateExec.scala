package org.apache.spark.sql.execution.stoker.nodes

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.execution.aggregate.SortAggregateExec
import org.apache.spark.sql.execution.stoker.runtime.NodeMetrics
import org.apache.spark.sql.execution.stoker.substrait.{AggregateLowering, Relation}
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}

/** The fields are those of Spark's aggregates. With no required distribution, a later aggregate merges the output. */
case class StokerHashAggregateExec(
    requiredDistribution: Option[Seq[Expression]],
    keys: Seq[NamedExpression],
    aggregates: Seq[AggregateExpression],
    aggregateAttributes: Seq[Attribute],
    initialInputBufferOffset: Int,
    results: Seq[NamedExpression],
    child: SparkPlan)
    extends StokerOperator
    with UnaryExecNode {

  // The one of Spark's aggregates that accepts every type of buffer.
  override protected def sparkEquivalent: SparkPlan =
    SortAggregateExec(
      requiredDistribution,
      false,
      None,
      keys,
      aggregates,
      aggregateAttributes,
      initialInputBufferOffset,
      results,
      child)

  override def outputOrdering: Seq[SortOrder] = Nil
  override protected def metricKeys: Seq[String] = NodeMetrics.Stateful
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override protected def details: Seq[Any] =
    Seq(keys, aggregates.map(aggregate => if (merges(aggregate)) aggregate.toString else aggregate), results)

  private def merges(aggregate: AggregateExpression) = aggregate.mode == PartialMerge || aggregate.mode == Final

  override protected def write(builder: PipelineBuilder): Relation = {
    // Copying a function renews the ids of its buffer, so incoming buffers are known by their position.
    val incoming = aggregates.filter(merges).flatMap(_.aggregateFunction.inputAggBufferAttributes)
    val input = builder.add(child).copy(output = child.output.dropRight(incoming.size) ++ incoming)

    val lowering = new AggregateLowering
    val buffers = aggregates.toList.map(lowering.bufferOf(_).get)
    val keyColumns = keys.map(_.toAttribute)
    val isPartial = requiredDistribution.isEmpty && keys.nonEmpty
    val states =
      Relation(builder.aggregate(input, keys, lowering.measures, isPartial), keyColumns ++ lowering.stateColumns)

    if (aggregates.exists(aggregate => aggregate.mode == Partial || aggregate.mode == PartialMerge)) {
      builder.project(states, keyColumns ++ buffers.flatten, output)
    } else {
      val values = aggregates.zip(buffers).map { case (aggregate, buffer) => valueOf(aggregate, buffer) }
      builder.project(builder.project(states, keyColumns ++ values, keyColumns ++ aggregateAttributes), results, output)
    }
  }

  private def valueOf(aggregate: AggregateExpression, buffer: Seq[Expression]): Expression = {
    val function = aggregate.aggregateFunction.asInstanceOf[DeclarativeAggregate]
    val columns = function.aggBufferAttributes.map(_.exprId).zip(buffer).toMap
    function.evaluateExpression.transformUp { case column: Attribute => columns(column.exprId) }
  }
}
