package org.apache.spark.sql.execution.stoker

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.datasources.v2.MergeRowsExec
import org.apache.spark.sql.execution.stoker.nodes._
import org.apache.spark.sql.execution.stoker.planner.{OptionalOperator, PlanTableWrites}

/** The native parts of INSERT, MERGE, UPDATE and DELETE on a table format. */
object TableWrites {
  def inject(extensions: SparkSessionExtensions): Unit = extensions.injectPlannerStrategy(_ => PlanTableWrites)

  def operatorOf(plan: SparkPlan): Option[OptionalOperator] = Some(plan).collect {
    case merge: MergeRowsExec if merge.getClass == classOf[MergeRowsExec] => new MergeOperator(merge)
    case write: WriteTableFilesExec => new TableWriteOperator(write)
  }

  def onlyCommits(plan: SparkPlan): Boolean = plan.isInstanceOf[CommitTableFilesExec]
  def mergedTwice: Throwable = QueryExecutionErrors.mergeCardinalityViolationError()
}
