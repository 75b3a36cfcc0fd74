package org.apache.spark.sql.execution.stoker.nodes

import org.apache.spark.sql.catalyst.expressions.{Expression, NamedExpression}
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.python.stoker.{PythonCall, PythonExchange, PythonWorkerShim}
import org.apache.spark.sql.execution.stoker.planner.OptionalOperator
import org.apache.spark.sql.execution.stoker.runtime.{ChunkSourceRDD, NodeMetrics}
import org.apache.spark.sql.execution.stoker.substrait.{Messages, Relation}
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}
import org.stoker.proto.{EncodeArrow, Input}

final class PythonOperator(plan: SparkPlan, call: PythonCall) extends OptionalOperator {
  override def names: List[String] = List(plan.nodeName, OptionalOperator.Python)
  override def keys: Seq[Expression] = call.keys.getOrElse(Nil)
  override def obstacle: Option[String] = call.obstacle(plan.conf)
  override def native(input: SparkPlan): SparkPlan = StokerPythonExec(plan, call.sent, keys, call.results, input)
}

/**
 * One of Spark's Python operators, with Arrow batches made and read by the engine. The expressions of its call are
 * fields here, so that Spark's rules find the subqueries in them.
 */
case class StokerPythonExec(
    @transient template: SparkPlan,
    sent: Seq[Expression],
    keys: Seq[Expression],
    results: Seq[NamedExpression],
    child: SparkPlan)
    extends StokerOperator
    with UnaryExecNode {
  @transient private lazy val call = PythonCall.unapply(template).get

  override protected def sparkEquivalent: SparkPlan = template.withNewChildren(Seq(child))
  override protected def details: Seq[Any] = Seq(template.nodeName, keys, sent, call.returned)
  override protected def metricKeys: Seq[String] = Seq(NodeMetrics.Rows, NodeMetrics.Time, NodeMetrics.HostRows)
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)
  override lazy val metrics: Map[String, SQLMetric] = template.metrics ++ NodeMetrics.create(sparkContext, metricKeys)

  override protected def write(builder: PipelineBuilder): Relation = {
    val worker = new PythonWorkerShim(session, metrics)
    val parts = builder.detached(this, PythonExchange.Fields) { sender =>
      val (input, fields) = sender.withKeys(sender.add(child), keys ++ sent)
      Messages.extension(input.rel, encoding(fields.take(keys.size), fields.drop(keys.size), worker))
    }
    val chunks = parts.mapPartitionsInternal(new PythonExchange(call.request, call.kept.nonEmpty, worker))
    val batches =
      call.kept.foldLeft(Input.ArrowBatches.newBuilder)((message, kept) => message.setKeptColumns(kept.size))
    val source = builder.parent(new ChunkSourceRDD(chunks)).setArrow(batches)
    builder.project(builder.readAll(source, call.kept.getOrElse(Nil) ++ call.returned), results, output)
  }

  private def encoding(keyFields: Seq[Int], sentFields: Seq[Int], worker: PythonWorkerShim): EncodeArrow = {
    val isBounded = !call.request.isGrouped || worker.splitsGroups
    val message = EncodeArrow.newBuilder
      .setMaxRows(if (isBounded && conf.arrowMaxRecordsPerBatch > 0) conf.arrowMaxRecordsPerBatch else Int.MaxValue)
      .setMaxBytes(if (isBounded) worker.maxBatchBytes.min(StokerPythonExec.MaxBatchBytes) else Long.MaxValue)
      .setGrouped(call.request.isGrouped)
      .setKeeps(call.kept.nonEmpty)
    sentFields.foreach(message.addSent)
    keyFields.foreach(message.addKeys)
    (if (call.request.isGrouped) keyFields else child.output.indices).foreach(message.addKept)
    message.build
  }
}

object StokerPythonExec {
  // A batch is copied several times on its way.
  private val MaxBatchBytes = 16L << 20
}
