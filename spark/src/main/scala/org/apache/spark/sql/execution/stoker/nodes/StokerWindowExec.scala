package org.apache.spark.sql.execution.stoker.nodes

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.stoker.Settings
import org.apache.spark.sql.execution.stoker.runtime.NodeMetrics
import org.apache.spark.sql.execution.stoker.substrait._
import org.apache.spark.sql.execution.window.WindowExec
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}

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
