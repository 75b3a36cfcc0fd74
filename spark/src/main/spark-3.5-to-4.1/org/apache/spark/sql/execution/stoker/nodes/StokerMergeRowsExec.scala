package org.apache.spark.sql.execution.stoker.nodes

import scala.collection.JavaConverters._

import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.catalyst.plans.logical.MergeRows.{Instruction, ROW_ID}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.datasources.v2.MergeRowsExec
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.stoker.planner.OptionalOperator
import org.apache.spark.sql.execution.stoker.runtime.NodeMetrics
import org.apache.spark.sql.execution.stoker.substrait.{Messages, Relation, Shape, Types}
import org.stoker.proto.MergeRows

final class MergeOperator(merge: MergeRowsExec) extends OptionalOperator {
  override def names: List[String] = List(OptionalOperator.MergeRows)
  override def keys: Seq[Expression] = Nil
  override def obstacle: Option[String] = None
  override def native(input: SparkPlan): SparkPlan = StokerMergeRowsExec(merge, input)
}

/** Spark finds a merge by its class, for the counts that it gives the table's commit. */
final class StokerMergeRowsExec(
    hasSource: Expression,
    hasTarget: Expression,
    matched: Seq[Instruction],
    onlySource: Seq[Instruction],
    onlyTarget: Seq[Instruction],
    checks: Boolean,
    columns: Seq[Attribute],
    input: SparkPlan)
    extends MergeRowsExec(hasSource, hasTarget, matched, onlySource, onlyTarget, checks, columns, input)
    with PipelineStep {

  override def nodeName: String = "StokerMergeRows"
  override def simpleString(maxFields: Int): String = s"$nodeName ${argString(maxFields)}"
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = StokerMergeRowsExec(this, newChild)

  override protected def details: Seq[Any] =
    (matchedInstructions ++ notMatchedInstructions ++ notMatchedBySourceInstructions).flatMap { clause =>
      clause.condition +: clause.outputs
    }

  override lazy val metrics: Map[String, SQLMetric] =
    copy().metrics ++ NodeMetrics.create(sparkContext, Seq(NodeMetrics.Rows, NodeMetrics.Time, NodeMetrics.HostRows))

  override protected def write(builder: PipelineBuilder): Relation = {
    val rows = builder.add(child)
    def clauses(instructions: Seq[Instruction], kind: String) = instructions.map { instruction =>
      val clause = MergeRows.Clause.newBuilder.setCondition(builder.expression(instruction.condition, rows))
      instruction.outputs.foreach(values => clause.addProjections(builder.projection(values, rows)))
      countersOf(instruction, kind).map(builder.counter).foldLeft(clause)(_.addCounters(_)).build
    }.asJava
    val merge = MergeRows.newBuilder
      .setHasSource(builder.expression(isSourceRowPresent, rows))
      .setHasTarget(builder.expression(isTargetRowPresent, rows))
      .addAllMatched(clauses(matchedInstructions, "Matched"))
      .addAllOnlySource(clauses(notMatchedInstructions, "NotMatched"))
      .addAllOnlyTarget(clauses(notMatchedBySourceInstructions, "NotMatchedBySource"))
      .setOutput(Types.struct(output.map(_.dataType)))
    if (checkCardinality) merge.setRowId(rows.output.indexWhere(column => conf.resolver(column.name, ROW_ID)))
    Relation(Messages.extension(rows.rel, merge.build), output)
  }

  /** Spark has them from 4.1 on. */
  private def countersOf(instruction: Instruction, kind: String): Seq[SQLMetric] = {
    val action = Shape.fieldsOf(instruction).get("context").fold(instruction.nodeName)(_.toString)
    StokerMergeRowsExec.Effects.get(action).toList.flatMap { effect =>
      Seq(s"numTargetRows$effect", s"numTargetRows$kind$effect").flatMap(metrics.get)
    }
  }
}

object StokerMergeRowsExec {
  private val Effects = Map(
    "Copy" -> "Copied",
    "Insert" -> "Inserted",
    "Update" -> "Updated",
    "Split" -> "Updated",
    "Delete" -> "Deleted",
    "Discard" -> "Deleted")

  def apply(merge: MergeRowsExec, input: SparkPlan): SparkPlan = new StokerMergeRowsExec(
    merge.isSourceRowPresent,
    merge.isTargetRowPresent,
    merge.matchedInstructions,
    merge.notMatchedInstructions,
    merge.notMatchedBySourceInstructions,
    merge.checkCardinality,
    merge.output,
    input
  )
}
