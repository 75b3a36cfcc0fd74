package org.apache.spark.sql.execution.stoker.moves

import org.apache.spark.sql.catalyst.plans.logical.{OneRowRelation, Project}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec
import org.apache.spark.sql.execution.stoker.SparkShim

/**
 * A second mention of an exchange, which adaptive execution runs only once. That finds a stage's place in the logical
 * plan by the links of the physical one, so a twin's links must lead to nodes that the logical plan lacks.
 */
private[moves] object Twin {
  def of(plan: SparkPlan): SparkPlan = plan match {
    case stage: SparkShim.ExchangeStage => unlinked(stage.newReuseInstance(stage.id, stage.output), stage)
    case _ if plan.children.isEmpty => plan
    case _ =>
      def copied(argument: Any): AnyRef = argument match {
        case child: SparkPlan if plan.children.exists(_ eq child) => of(child)
        case children: Seq[_] if children.exists(_.isInstanceOf[SparkPlan]) => children.map(copied)
        case other => other.asInstanceOf[AnyRef]
      }
      unlinked(plan.makeCopy(plan.productIterator.map(copied).toArray), plan)
  }

  /** The new link has the estimates of the old. */
  def unlinked(node: SparkPlan, like: SparkPlan): SparkPlan = {
    val link = like
      .collectFirst { case below if below.logicalLink.nonEmpty => below.logicalLink.get }
      .getOrElse(OneRowRelation())
    node.setTagValue(SparkPlan.LOGICAL_PLAN_TAG, Project(link.output, link))
    node.unsetTagValue(AdaptiveSparkPlanExec.TEMP_LOGICAL_PLAN_TAG)
    node
  }
}
