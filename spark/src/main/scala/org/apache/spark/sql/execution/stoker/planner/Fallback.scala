package org.apache.spark.sql.execution.stoker.planner

import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{AdaptiveSparkPlanExec, AdaptiveSparkPlanHelper, QueryStageExec}
import org.apache.spark.sql.execution.command.{DataWritingCommandExec, ExecutedCommandExec}
import org.apache.spark.sql.execution.datasources.v2.{LeafV2CommandExec, V2TableWriteExec}
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec
import org.apache.spark.sql.execution.stoker.TableWrites
import org.apache.spark.sql.execution.stoker.nodes.StokerExec

/** Why nodes stay in Spark, and the section of EXPLAIN that tells. */
object Fallback extends AdaptiveSparkPlanHelper {
  val Title = "Stoker"

  private val Reason = TreeNodeTag[String]("stoker.fallback")

  def record(plan: SparkPlan, reason: String): SparkPlan = {
    if (computes(plan)) plan.setTagValue(Reason, reason)
    plan
  }

  def explain(plan: SparkPlan): String = if (!StokerExtensions.isOn(plan.conf)) "Stoker is off."
  else {
    val preview = previewOf(plan)
    val lines = reasonsIn(preview.getOrElse(plan)).distinct
    val reasons =
      if (lines.isEmpty) "No operator is left to Spark." else lines.mkString("Left to Spark:\n  ", "\n  ", "")
    preview.fold("")(_.treeString + "\n") + reasons
  }

  /** For `stoker explain`: the plan too, and the expressions that Spark evaluates for native nodes. */
  def report(plan: SparkPlan): String = if (!StokerExtensions.isOn(plan.conf)) explain(plan)
  else {
    val shown = previewOf(plan).getOrElse(plan)
    val bridged = collectWithSubqueries(shown) { case node: StokerExec => node.explainBridges }.flatten.distinct
    val text = (if (shown eq plan) plan.treeString + "\n" else "") + explain(plan)
    if (bridged.isEmpty) text else bridged.mkString(s"$text\nEvaluated by Spark, in native operators:\n  ", "\n  ", "")
  }

  /** Adaptive execution converts a stage only when it is about to run, so a plan that has not run shows nothing yet. */
  private def previewOf(plan: SparkPlan): Option[SparkPlan] = plan match {
    case adaptive: AdaptiveSparkPlanExec if !adaptive.executedPlan.exists(hasBegun) =>
      Some(StokerExtensions.toNative(adaptive.executedPlan, plan.conf))
    case write: V2TableWriteExec => previewOf(write.query).map(query => write.withNewChildren(Seq(query)))
    case _ => None
  }

  private def hasBegun(plan: SparkPlan) = plan.isInstanceOf[QueryStageExec] || plan.isInstanceOf[StokerExec]

  private[stoker] def reasonOf(node: SparkPlan): Option[String] =
    node.getTagValue(Reason).filterNot(_ => node.isInstanceOf[StokerExec]).map(why => s"${node.nodeName.trim}: $why")

  private[stoker] def reasonsIn(plan: SparkPlan): Seq[String] = flatMap(plan) { node =>
    val subqueries = node.subqueries.flatMap(_.children)
    reasonOf(node).toSeq ++ subqueries.flatMap(subquery => reasonsIn(previewOf(subquery).getOrElse(subquery)))
  }

  // The others only move or label rows.
  private def computes(plan: SparkPlan): Boolean = plan match {
    case _: AdaptiveSparkPlanExec | _: ReusedExchangeExec | _: LocalTableScanExec | _: UnionExec | _: CoalesceExec |
        _: CollectLimitExec | _: CollectTailExec | _: ExecutedCommandExec | _: DataWritingCommandExec |
        _: LeafV2CommandExec =>
      false
    case _ => !hasNoInput(plan) && !TableWrites.onlyCommits(plan)
  }

  /** By name, since the classes differ between Spark's versions. */
  private[planner] def hasNoInput(plan: SparkPlan): Boolean =
    Set("Scan OneRowRelation", "EmptyRelation")(plan.nodeName)
}
