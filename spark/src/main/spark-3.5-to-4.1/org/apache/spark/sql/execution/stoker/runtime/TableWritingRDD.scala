package org.apache.spark.sql.execution.stoker.runtime

import java.nio.ByteBuffer

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.write.WriterCommitMessage
import org.apache.spark.util.Utils
import org.apache.spark.{Partition, SparkContext, TaskContext}

/** A table format's side of one task that writes. It names the files, and describes them for the commit. */
trait TableSink extends AutoCloseable {

  /** The row begins with the file's keys. */
  def startFile(keys: InternalRow): Unit
  def write(bytes: ByteBuffer): Unit

  /** With the measures of engine/ops/table_writer.h. */
  def endFile(measures: Array[Byte]): Unit

  /** The row ends with the passed columns. */
  def pass(row: InternalRow): Unit
  def commit(): WriterCommitMessage
  def abort(): Unit
}

/** Runs a pipeline that ends in engine/ops/table_writer.h. A task's one row has its serialized message for the commit. */
final class TableWritingRDD(
    context: SparkContext,
    pipeline: Pipeline,
    inputs: Seq[RDD[_ <: AnyRef]],
    keys: Int,
    sinkOf: TaskContext => TableSink)
    extends PipelineRDD[InternalRow](context, pipeline, inputs) {

  override def compute(split: Partition, task: TaskContext): Iterator[InternalRow] = {
    val sink = sinkOf(task)
    val message = Utils.tryWithSafeFinallyAndFailureCallbacks {
      follow(start(split, task, output = Some(sink.write)).rows, sink)
      sink.commit()
    }(catchBlock = sink.abort(), finallyBlock = sink.close())
    Iterator.single(InternalRow(Utils.serialize(message)))
  }

  private def follow(reports: Iterator[InternalRow], sink: TableSink): Unit = {
    val (count, measures) = (keys, keys + 1)
    var isOpen = false
    for (report <- reports) {
      if (report.isNullAt(measures)) {
        sink.pass(report)
      } else {
        if (isOpen) sink.endFile(report.getBinary(measures))
        isOpen = report.isNullAt(count)
        if (isOpen) sink.startFile(report)
      }
    }
  }
}
