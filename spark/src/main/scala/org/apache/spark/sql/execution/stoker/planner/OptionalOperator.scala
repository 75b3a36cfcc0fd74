package org.apache.spark.sql.execution.stoker.planner

import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.stoker.{SparkShim, TableWrites}

/** A node of Spark's that has a native form in only some versions. */
trait OptionalOperator {

  /** Under which it can be disabled. */
  def names: List[String]

  /** The values that it compares. */
  def keys: Seq[Expression]
  def obstacle: Option[String]
  def native(input: SparkPlan): SparkPlan
}

object OptionalOperator {
  val WriteNames: List[String] = List("WriteFiles", "write")
  val GroupLimit = "WindowGroupLimit"
  val MergeRows = "MergeRows"
  val Python = "python"

  def unapply(plan: SparkPlan): Option[OptionalOperator] =
    SparkShim.operatorFrom34(plan).orElse(SparkShim.operatorFrom35(plan)).orElse(TableWrites.operatorOf(plan))

  def allNames: Seq[String] = WriteNames ++ SparkShim.pythonOperators :+ GroupLimit :+ MergeRows :+ Python
}
