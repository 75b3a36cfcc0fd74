package org.apache.spark.sql.execution.stoker.nodes

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.stoker.runtime.NodeMetrics.{HostRows, Rows, Time}
import org.apache.spark.sql.execution.stoker.substrait.{Generation, Messages, Relation}
import org.apache.spark.sql.execution.{ExpandExec, GenerateExec, SparkPlan, UnaryExecNode}
import org.stoker.proto.{Expand, Generate, MarkEnd}

// The nodes that output a row several times.

/** With `keepsOrder`, the copies of a row come out together. */
case class StokerExpandExec(
    projections: Seq[Seq[Expression]],
    columns: Seq[Attribute],
    keepsOrder: Boolean,
    child: SparkPlan)
    extends StokerOperator
    with UnaryExecNode {
  override protected def sparkEquivalent: SparkPlan = ExpandExec(projections, columns, child)
  override protected def details: Seq[Any] = projections :+ columns
  override protected def metricKeys: Seq[String] = Seq(Rows, Time, HostRows)
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override protected def write(builder: PipelineBuilder): Relation = {
    val input = builder.add(child)
    val expand = Expand.newBuilder.setKeepOrder(keepsOrder)
    projections.foreach(columns => expand.addProjections(builder.projection(columns, input)))
    Relation(Messages.extension(input.rel, expand.build), output)
  }
}

case class StokerGenerateExec(
    generator: Generator,
    kept: Seq[Attribute],
    outer: Boolean,
    generated: Seq[Attribute],
    child: SparkPlan)
    extends StokerOperator
    with UnaryExecNode {
  @transient private lazy val generation = Generation.of(generator, outer)

  override protected def sparkEquivalent: SparkPlan = GenerateExec(generator, kept, outer, generated, child)
  override protected def metricKeys: Seq[String] = Seq(Rows, Time, HostRows)
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override protected def details: Seq[Any] =
    Seq(generator.prettyName, generation.source +: generation.repeated, Some("outer").filter(_ => outer), generated)

  override protected def write(builder: PipelineBuilder): Relation = {
    val values = kept ++ generation.repeated :+ generation.source
    val columns = values.map(value => AttributeReference("input", value.dataType)())
    val marked = generation.isEnd.foldLeft(builder.add(child)) { (rows, isEnd) =>
      Relation(Messages.extension(rows.rel, MarkEnd.getDefaultInstance), rows.output :+ isEnd)
    }
    val input = builder.project(marked, values, columns)
    val message =
      Generate.newBuilder.setOuter(outer && generation.isEnd.isEmpty).setPosition(generation.hasPosition).build
    val members = generation.memberTypes.map(AttributeReference("member", _)())
    val rows = Relation(Messages.extension(input.rel, message), columns.init ++ members)
    if (generation.unpacksMember) {
      builder.project(rows, columns.init ++ generated.indices.map(GetStructField(members.head, _)), output)
    } else {
      rows.copy(output = output)
    }
  }
}
