package org.apache.spark.sql.execution.stoker

import org.apache.hadoop.fs.Path
import org.apache.spark.paths.SparkPath
import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions.{Add, Cast, EvalMode, Expression}
import org.apache.spark.sql.catalyst.util.ResolveDefaultColumns
import org.apache.spark.sql.catalyst.{FileSourceOptions, InternalRow}
import org.apache.spark.sql.errors.QueryCompilationErrors
import org.apache.spark.sql.execution.datasources.{PartitionedFile, WriteFilesExec}
import org.apache.spark.sql.execution.stoker.nodes.WriteOperator
import org.apache.spark.sql.execution.stoker.planner.{OptionalOperator, WriteLayout}
import org.apache.spark.sql.execution.stoker.substrait.Shape
import org.apache.spark.sql.execution.{GlobalLimitExec, SparkPlan, TakeOrderedAndProjectExec}
import org.apache.spark.sql.types.{DataType, StructField, StructType}
import org.apache.spark.{SparkException, SparkRuntimeException}

trait ChangedIn34 {
  def operatorFrom34(plan: SparkPlan): Option[OptionalOperator] =
    Some(plan).collect {
      case write: WriteFilesExec if write.getClass == classOf[WriteFilesExec] => new WriteOperator(write)
    }

  def injectRulesFrom34(extensions: SparkSessionExtensions): Unit = {
    extensions.injectPreCBORule(_ => WriteLayout)
    extensions.injectPreCBORule(_ => WriteLayout.MarkNewTables)
  }

  /** For the expressions that only Spark 3.3 has. */
  def shapesBefore34: PartialFunction[Expression, Option[Shape]] = PartialFunction.empty

  def legacyCast(value: Expression, to: DataType): Expression = Cast(value, to, None, EvalMode.LEGACY)

  def ansiSum(left: Expression, right: Expression): Expression = Add(left, right, EvalMode.ANSI)

  def offsetOf(limit: GlobalLimitExec): Int = limit.offset

  def offsetOf(top: TakeOrderedAndProjectExec): Int = top.offset

  def limitOf(limit: Int, offset: Int, child: SparkPlan): SparkPlan = GlobalLimitExec(limit, child, offset)

  def uriOf(file: PartitionedFile): String = file.urlEncodedPath

  def pathOf(file: PartitionedFile): Path = file.toPath

  def fileOf(constants: InternalRow, path: Path, start: Long, length: Long): PartitionedFile =
    PartitionedFile(constants, SparkPath.fromPath(path), start, length)

  def ignoresCorruptFiles(options: Map[String, String]): Boolean = new FileSourceOptions(options).ignoreCorruptFiles

  /** For each column, its value in the files that lack it. */
  def defaultsOf(schema: StructType): Seq[Any] = ResolveDefaultColumns.getExistenceDefaultValues(schema).toSeq

  def hasDefault(field: StructField): Boolean = field.getExistenceDefaultValue().nonEmpty

  def internalError(message: String, cause: Throwable = null): Throwable = SparkException.internalError(message, cause)

  def severalRowsInSubquery: Throwable =
    new SparkRuntimeException("SCALAR_SUBQUERY_TOO_MANY_ROWS", Map.empty[String, String])

  def wrongArgumentCount(function: String, expected: Int, actual: Int): Throwable =
    QueryCompilationErrors.wrongNumArgsError(function, Seq(expected), actual)
}
