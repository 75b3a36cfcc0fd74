package org.apache.spark.sql.execution.stoker.nodes

import io.substrait.proto.{Rel, SetRel}
import org.apache.spark.sql.execution.stoker.runtime.{NodeMetrics, PartitionMapping}
import org.apache.spark.sql.execution.stoker.substrait.{Messages, Relation}
import org.apache.spark.sql.execution.{SparkPlan, UnionExec}
import org.stoker.proto.UnionOptions

/** All children are in one plan, and each task runs the one that its partition belongs to. */
case class StokerUnionExec(children: Seq[SparkPlan]) extends StokerOperator {
  override protected def sparkEquivalent: SparkPlan = UnionExec(children)
  override protected def details: Seq[Any] = Nil
  override protected def metricKeys: Seq[String] = Seq(NodeMetrics.Rows)
  override protected def withNewChildrenInternal(newChildren: IndexedSeq[SparkPlan]): SparkPlan = copy(newChildren)

  override protected def write(builder: PipelineBuilder): Relation = {
    val branches = children.toList.map(child => builder.addBranch(child))
    val starts = branches.scanLeft(0)(_ + _.partitions)
    val union = SetRel.newBuilder.setOp(SetRel.SetOp.SET_OP_UNION_ALL)
    val options = UnionOptions.newBuilder
    for ((branch, start) <- branches.zip(starts)) {
      branch.renumber(PartitionMapping(starts.last, start, repeats = 1, cycles = 1))
      union.addInputs(branch.relation.rel)
      options.addPartitions(branch.partitions)
    }
    Relation(Rel.newBuilder.setSet(union.setAdvancedExtension(Messages.enhancement(options.build))).build, output)
  }
}
