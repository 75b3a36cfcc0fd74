package org.apache.spark.sql.execution.stoker

import java.net.URI

import org.apache.hadoop.fs.Path
import org.apache.spark.SparkException
import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Add, Cast, Expression}
import org.apache.spark.sql.errors.QueryCompilationErrors
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.execution.stoker.planner.OptionalOperator
import org.apache.spark.sql.execution.stoker.substrait.{OldestShapes, Shape}
import org.apache.spark.sql.execution.{GlobalLimitExec, SparkPlan, TakeOrderedAndProjectExec}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DataType, StructField, StructType}

/** Spark 3.3 has no plan node for a write, no OFFSET, and no default values. */
trait ChangedIn34 {
  def operatorFrom34(plan: SparkPlan): Option[OptionalOperator] = None

  def injectRulesFrom34(extensions: SparkSessionExtensions): Unit = ()

  def shapesBefore34: PartialFunction[Expression, Option[Shape]] = OldestShapes.shapes

  def legacyCast(value: Expression, to: DataType): Expression = Cast(value, to, None, ansiEnabled = false)

  def ansiSum(left: Expression, right: Expression): Expression = Add(left, right, failOnError = true)

  def offsetOf(limit: GlobalLimitExec): Int = 0

  def offsetOf(top: TakeOrderedAndProjectExec): Int = 0

  def limitOf(limit: Int, offset: Int, child: SparkPlan): SparkPlan = GlobalLimitExec(limit, child)

  def uriOf(file: PartitionedFile): String = file.filePath

  def pathOf(file: PartitionedFile): Path = new Path(new URI(file.filePath))

  def fileOf(constants: InternalRow, path: Path, start: Long, length: Long): PartitionedFile =
    PartitionedFile(constants, path.toUri.toString, start, length)

  def ignoresCorruptFiles(options: Map[String, String]): Boolean = SQLConf.get.ignoreCorruptFiles

  def defaultsOf(schema: StructType): Seq[Any] = schema.map(_ => null)

  def hasDefault(field: StructField): Boolean = false

  def internalError(message: String, cause: Throwable = null): Throwable =
    new SparkException("INTERNAL_ERROR", Array(message), cause)

  def severalRowsInSubquery: Throwable =
    new IllegalStateException("more than one row returned by a subquery used as an expression")

  def wrongArgumentCount(function: String, expected: Int, actual: Int): Throwable =
    QueryCompilationErrors.invalidFunctionArgumentsError(function, expected.toString, actual)
}
