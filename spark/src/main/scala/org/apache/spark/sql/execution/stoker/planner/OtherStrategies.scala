package org.apache.spark.sql.execution.stoker.planner

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy}

object OtherStrategies {

  /** What the session makes of a node without one of its strategies. */
  def plan(node: LogicalPlan, without: SparkStrategy): Seq[SparkPlan] = {
    val others = SparkSession.active.sessionState.planner.strategies.iterator.filter(_ ne without)
    others.map(_(node)).find(_.nonEmpty).getOrElse(Nil)
  }
}
