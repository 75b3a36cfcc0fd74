package org.apache.spark.sql.execution.stoker.nodes

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter
import org.apache.spark.sql.catalyst.plans.logical.Range
import org.apache.spark.sql.execution.stoker.runtime.{NodeMetrics, RowChunks}
import org.apache.spark.sql.execution.stoker.substrait.Relation
import org.apache.spark.sql.execution.{LeafExecNode, RangeExec, SparkPlan}
import org.apache.spark.sql.types.LongType
import org.apache.spark.{Partition, SparkContext, TaskContext}
import org.stoker.jni.ChunkSource
import org.stoker.proto.Input

case class StokerRangeExec(range: Range, slices: Int) extends StokerOperator with LeafExecNode {
  override protected def sparkEquivalent: SparkPlan = RangeExec(range.copy(numSlices = Some(slices)))
  override protected def details: Seq[Any] = Seq(range.start, range.end, s"step=${range.step}", s"splits=$slices")
  override protected def metricKeys: Seq[String] = Seq(NodeMetrics.Rows, NodeMetrics.Time)

  override protected def write(builder: PipelineBuilder): Relation = {
    val isEmpty = range.start == range.end || (range.start < range.end) != (range.step > 0)
    val sources =
      new RangeSliceRDD(sparkContext, range.start, range.step, range.numElements, if (isEmpty) 0 else slices)
    builder.readAll(builder.parent(sources).setRange(Input.Range.getDefaultInstance), output)
  }
}

private final case class RangeSlice(index: Int) extends Partition

private final class RangeSliceRDD(context: SparkContext, start: Long, step: Long, elements: BigInt, slices: Int)
    extends RDD[ChunkSource](context, Nil) {
  override protected def getPartitions: Array[Partition] = Array.tabulate(slices)(RangeSlice)

  override def compute(split: Partition, task: TaskContext): Iterator[ChunkSource] = {
    val first = elements * split.index / slices
    val count = elements * (split.index + 1) / slices - first
    val fields = Array((first * step + start).toLong, step, count.toLong)
    // Any other kind of row would need generated code, which takes longer than a short range.
    val slice = new UnsafeRowWriter(fields.length)
    slice.reset()
    fields.indices.foreach(index => slice.write(index, fields(index)))
    Iterator.single(new RowChunks(Iterator.single(slice.getRow), fields.map(_ => LongType)))
  }
}
