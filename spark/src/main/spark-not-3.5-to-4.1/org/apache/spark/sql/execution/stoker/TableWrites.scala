package org.apache.spark.sql.execution.stoker

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.stoker.planner.OptionalOperator

/** Before 3.5 the nodes that change rows are Iceberg's own, and after 4.1 there is no Iceberg to test with. */
object TableWrites {
  def inject(extensions: SparkSessionExtensions): Unit = ()
  def operatorOf(plan: SparkPlan): Option[OptionalOperator] = None
  def onlyCommits(plan: SparkPlan): Boolean = false
  def mergedTwice: Throwable = SparkShim.internalError("This Spark has no native MERGE")
}
