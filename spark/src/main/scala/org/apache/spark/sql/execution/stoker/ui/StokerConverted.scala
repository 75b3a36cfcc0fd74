package org.apache.spark.sql.execution.stoker.ui

import org.apache.spark.SparkContext
import org.apache.spark.scheduler.SparkListenerEvent
import org.apache.spark.sql.execution.stoker.nodes.{StokerColumnarToRowExec, StokerExec, StokerRowToColumnarExec}
import org.apache.spark.sql.execution.stoker.planner.Fallback
import org.apache.spark.sql.execution.{SQLExecution, SparkPlan}

/** A stage or a plan is about to run. Event logs keep it under this name, with these fields. */
final case class StokerConverted(executionId: Long, nativeOperators: Int, fallbacks: Seq[String])
    extends SparkListenerEvent

object StokerConverted {
  def post(context: SparkContext, plan: SparkPlan): Unit =
    for (execution <- Option(context.getLocalProperty(SQLExecution.EXECUTION_ID_KEY))) {
      val (native, others) =
        plan.collect { case node if !isTransition(node) => node }.partition(_.isInstanceOf[StokerExec])
      val fallbacks = others.flatMap(Fallback.reasonOf)
      if (native.nonEmpty || fallbacks.nonEmpty) {
        context.listenerBus.post(StokerConverted(execution.toLong, native.size, fallbacks))
      }
    }

  private def isTransition(plan: SparkPlan) =
    plan.isInstanceOf[StokerColumnarToRowExec] || plan.isInstanceOf[StokerRowToColumnarExec]
}
