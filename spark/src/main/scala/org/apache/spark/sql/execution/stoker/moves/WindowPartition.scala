package org.apache.spark.sql.execution.stoker.moves

import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.stoker.planner.OptionalOperator
import org.apache.spark.sql.execution.stoker.substrait.Shape
import org.apache.spark.sql.execution.window.WindowExec

/** The keys of a window, or of a limit on its ranks, which not every Spark has. */
private[moves] object WindowPartition {
  def unapply(plan: SparkPlan): Option[Seq[Expression]] = Some(plan).collect {
    case window: WindowExec => window.partitionSpec
    case _ if plan.nodeName == OptionalOperator.GroupLimit =>
      Shape.fieldsOf(plan)("partitionSpec").asInstanceOf[Seq[Expression]]
  }
}
