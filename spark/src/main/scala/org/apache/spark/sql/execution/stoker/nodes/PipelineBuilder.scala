package org.apache.spark.sql.execution.stoker.nodes

import java.util.UUID

import scala.collection.mutable

import io.substrait.proto.Rel
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.exchange.Exchange
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.stoker.Settings
import org.apache.spark.sql.execution.stoker.runtime._
import org.apache.spark.sql.execution.stoker.substrait.{Lowering, Messages, PlanWriter, Relation}
import org.apache.spark.sql.internal.SQLConf
import org.stoker.proto.{EncodeBlocks, Input}

/** Assembles the native pipeline that ends in `root`, on the driver, when the stage is about to run. */
final class PipelineBuilder(conf: SQLConf, root: NodeMetrics)
    extends PlanWriter(new Lowering(Settings.disabled(conf))) {
  private val nodes = mutable.ArrayBuffer(root)
  private val inputs = mutable.ArrayBuffer.empty[PipelineInput]
  private val tables = mutable.ArrayBuffer.empty[TableRecipe]
  private val parentRDDs = mutable.ArrayBuffer.empty[RDD[_ <: AnyRef]]

  def parents: Seq[RDD[_ <: AnyRef]] = parentRDDs.toList

  def build(output: Rel, fields: Int): Pipeline =
    new Pipeline(
      serialize(output),
      fields,
      inputs.toArray,
      tables.toArray,
      nodes.toArray,
      Settings.memoryLimit(conf),
      Settings.replayFolder(conf),
      hostExpressions)

  /** A native node, or a shuffle or a broadcast that one wrote. */
  def add(plan: SparkPlan): Relation = plan match {
    case operator: PipelineStep => numbered(operator.addTo(this), operator.nodeName, operator.metrics)
    case _ if StokerBroadcastExchangeExec.beneath(plan).nonEmpty =>
      readBroadcast(StokerBroadcastExchangeExec.beneath(plan).get.blocks(), plan.output)
    case _ =>
      val shuffled = plan.execute().asInstanceOf[ShuffledRowsRDD]
      numbered(readBlocks(parent(shuffled.blocks), plan.output), plan.nodeName, shuffled.readMetrics)
  }

  /** A child whose partitions are not those of its parent node. */
  final class Branch private[PipelineBuilder] (val relation: Relation, sources: Range) {
    val partitions: Int = parentRDDs(sources.head).getNumPartitions

    def renumber(mapping: PartitionMapping): Unit =
      for (index <- sources) parentRDDs(index) = new RenumberedRDD(parentRDDs(index).asInstanceOf[RDD[AnyRef]], mapping)
  }

  def addBranch(plan: SparkPlan): Branch = {
    val first = parentRDDs.size
    // Spark's expressions get the number of the pipeline's partition, so one that may use it needs its own.
    val relation = if (isSeeded(plan)) readComputedBlocks(blocksOf(plan), plan.output) else add(plan)
    new Branch(relation, first until parentRDDs.size)
  }

  private def isSeeded(plan: SparkPlan): Boolean = plan match {
    case _: Exchange | _: StokerRowToColumnarExec => false
    case _ =>
      plan.isInstanceOf[StokerSampleExec] || !plan.expressions.forall(_.deterministic) || plan.children.exists(isSeeded)
  }

  /** The output of a pipeline of its own, which `write` fills. `owner` is charged for the rows' conversion. */
  def detached(owner: SparkPlan, fields: Int)(write: PipelineBuilder => Rel): RDD[InternalRow] = {
    val builder =
      new PipelineBuilder(conf, new NodeMetrics(owner.nodeName, owner.metrics.filter(_._1 == NodeMetrics.Time)))
    new PipelineRowsRDD(owner.session.sparkContext, builder.build(write(builder), fields), builder.parents)
  }

  /** For a child whose partitions are put together in the JVM. */
  def blocksOf(plan: SparkPlan): RDD[Array[Byte]] =
    detached(plan, 1)(builder => Messages.extension(builder.add(plan).rel, EncodeBlocks.getDefaultInstance))
      .map(_.getBinary(0))

  def readComputedBlocks(blocks: RDD[Array[Byte]], output: Seq[Attribute]): Relation =
    readAll(parent(new ChunkSourceRDD(blocks)).setBlocks(Input.Blocks.newBuilder.setAreComputed(true)), output)

  /** An RDD that yields one source for each partition. */
  def parent(sources: RDD[_ <: AnyRef]): Input.Builder = {
    parentRDDs += sources
    input(PipelineInput.Parent(parentRDDs.size - 1))
  }

  def readBlocks(source: Input.Builder, output: Seq[Attribute]): Relation =
    readAll(source.setBlocks(Input.Blocks.getDefaultInstance), output)

  def readAll(source: Input.Builder, output: Seq[Attribute]): Relation =
    Relation(Rel.newBuilder.setRead(read(source, output)).build, output)

  def readBroadcast(blocks: Broadcast[Array[Array[Byte]]], output: Seq[Attribute]): Relation =
    readBlocks(input(PipelineInput.Blocks(blocks)), output)

  /** Has each executor build a table of the broadcast once, and gives its number. `owner` is charged for that. */
  def shareTable(
      blocks: Broadcast[Array[Array[Byte]]],
      output: Seq[Attribute],
      keys: Seq[Expression],
      owner: SparkPlan): Int = {
    val builder = new PipelineBuilder(conf, new NodeMetrics(owner.nodeName, owner.metrics - NodeMetrics.Rows))
    val (keyed, keyColumns) = builder.withKeys(builder.readBroadcast(blocks, output), keys)
    val rows = builder.build(keyed.rel, keyed.output.size)
    // Only tables whose keys are plain columns are shared between different joins.
    val areColumns = keyed.output.size == output.size
    val identity = if (areColumns) keyColumns.mkString(",") else UUID.randomUUID.toString
    tables += new TableRecipe((blocks.id, identity), rows, keyColumns.map(_.toLong).toArray)
    tables.size - 1
  }

  /** The number of a node that stands for nothing but the metric, to which its output rows are added. */
  def counter(metric: SQLMetric): Int = {
    nodes += new NodeMetrics(root.name, Map(NodeMetrics.Rows -> metric))
    nodes.size - 1
  }

  private def input(source: PipelineInput): Input.Builder = {
    inputs += source
    Input.newBuilder.setIndex(inputs.size - 1)
  }

  private def numbered(relation: Relation, name: String, metrics: Map[String, SQLMetric]): Relation = {
    nodes += new NodeMetrics(name, metrics)
    relation.copy(rel = Messages.numbered(relation.rel, nodes.size - 1))
  }
}
