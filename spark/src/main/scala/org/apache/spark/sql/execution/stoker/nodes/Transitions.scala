package org.apache.spark.sql.execution.stoker.nodes

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.stoker.runtime.{NodeMetrics, PipelineRowsRDD, RowSourceRDD}
import org.apache.spark.sql.execution.stoker.substrait.Relation
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}
import org.stoker.proto.Input

/** Where a native pipeline ends, and Spark takes its output as rows. */
case class StokerColumnarToRowExec(child: SparkPlan) extends StokerExec with UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering
  override protected def details: Seq[Any] = Nil
  override protected def doCanonicalize(): SparkPlan = child.canonicalized
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(newChild)

  override lazy val metrics: Map[String, SQLMetric] = NodeMetrics.create(sparkContext, Seq(NodeMetrics.Time))

  override protected def doExecute(): RDD[InternalRow] = {
    val builder = new PipelineBuilder(conf, new NodeMetrics(nodeName, metrics))
    val pipeline = builder.build(builder.add(child).rel, output.size)
    new PipelineRowsRDD(sparkContext, pipeline, builder.parents)
  }
}

/** Where a native pipeline starts from Spark's rows. Its time includes that of the nodes below. */
case class StokerRowToColumnarExec(child: SparkPlan) extends StokerOperator with UnaryExecNode {
  override protected def sparkEquivalent: SparkPlan = child
  override protected def details: Seq[Any] = Nil
  override protected def metricKeys: Seq[String] = Seq(NodeMetrics.Rows, NodeMetrics.Time, NodeMetrics.Bytes)
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(newChild)

  override protected def write(builder: PipelineBuilder): Relation = {
    val rows = new RowSourceRDD(child.execute(), output.map(_.dataType).toArray)
    builder.readAll(builder.parent(rows).setRows(Input.Rows.getDefaultInstance), output)
  }
}
