package org.apache.spark.sql.execution.stoker.nodes

import org.apache.spark.TaskContext
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.connector.write.Write
import org.apache.spark.sql.execution.datasources.v2.V2ExistingTableWriteExec
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.stoker.planner.OptionalOperator
import org.apache.spark.sql.execution.stoker.runtime.{NodeMetrics, TableSink, TableWritingRDD}
import org.apache.spark.sql.execution.stoker.substrait.Messages
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}
import org.apache.spark.sql.types.DataType
import org.stoker.proto.WriteFiles

/** The columns that engine/ops/table_writer.h takes. Rows with equal keys may already come together. */
final case class WrittenColumns(
    data: Seq[Expression],
    measured: Seq[Expression],
    keys: Seq[Expression],
    passed: Seq[Expression],
    areClustered: Boolean)

/** A write to a table format, on the driver. */
trait TableWrite {
  def formatName: String

  /** What the plan prints. */
  def target: String
  def columnsOf(input: Seq[Attribute]): WrittenColumns

  /** With the format and the size of the files. */
  def describe(): WriteFiles.Builder

  /** The function is serializable. */
  def sinks(partitions: Int, keyTypes: List[DataType]): TaskContext => TableSink
}

/** Holds the place of the native node until its stage is converted. */
case class WriteTableFilesExec(@transient write: TableWrite, output: Seq[Attribute], child: SparkPlan)
    extends UnaryExecNode {
  override def producedAttributes: AttributeSet = outputSet
  override protected def stringArgs: Iterator[Any] = Iterator(write.target)
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  // The commit has been planned for the engine's files, whatever became of the nodes below.
  override protected def doExecute(): RDD[InternalRow] =
    StokerWriteTableFilesExec(write, output, StokerRowToColumnarExec(child)).execute()
}

final class TableWriteOperator(node: WriteTableFilesExec) extends OptionalOperator {
  override def names: List[String] = OptionalOperator.WriteNames
  override def keys: Seq[Expression] = Nil
  override def obstacle: Option[String] = None
  override def native(input: SparkPlan): SparkPlan = StokerWriteTableFilesExec(node.write, node.output, input)
}

/** Encodes a table's data files. Each task gives one row, which tells the commit of them. */
case class StokerWriteTableFilesExec(@transient write: TableWrite, output: Seq[Attribute], child: SparkPlan)
    extends StokerExec
    with UnaryExecNode {
  @transient private lazy val columns = write.columnsOf(child.output)

  override def nodeName: String = s"StokerWriteFiles ${write.formatName}"
  override def producedAttributes: AttributeSet = outputSet
  override protected def details: Seq[Any] = Seq(write.target, columns.keys)
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override lazy val metrics: Map[String, SQLMetric] =
    NodeMetrics.create(sparkContext, NodeMetrics.Stateful.filter(_ != NodeMetrics.Rows))

  override protected def doExecute(): RDD[InternalRow] = {
    import columns._
    val builder = new PipelineBuilder(conf, new NodeMetrics(nodeName, metrics))
    val values = data ++ measured ++ keys ++ passed
    val named = values.map(value => AttributeReference("written", value.dataType)())
    val rows = builder.project(builder.add(child), values, named)
    // The engine keeps one file open, where Iceberg would keep one for each partition.
    val order = named.drop(data.size + measured.size).take(keys.size).map(SortOrder(_, Ascending))
    val grouped = if (areClustered || keys.isEmpty) rows else builder.sort(rows, order)
    val files = write.describe().setColumns(data.size).setMaxFileRows(Long.MaxValue)
    files.setTable(files.getTable.toBuilder.setMeasuredColumns(measured.size).setPassedColumns(passed.size))
    val pipeline = builder.build(Messages.extension(grouped.rel, files.build), keys.size + 2 + passed.size)
    val sinks = write.sinks(builder.parents.head.getNumPartitions, keys.map(_.dataType).toList)
    new TableWritingRDD(sparkContext, pipeline, builder.parents, keys.size, sinks)
  }
}

/** In the place of Spark's node of that `name`. Its tasks only hand on what the engine's have to say. */
case class CommitTableFilesExec(name: String, query: SparkPlan, refreshCache: () => Unit, write: Write)
    extends V2ExistingTableWriteExec {
  override def nodeName: String = name
  override def stringArgs: Iterator[Any] = Iterator(write)
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(query = newChild)
}
