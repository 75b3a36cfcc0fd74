package org.apache.spark.sql.execution.stoker.nodes

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet, Expression, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.catalyst.util.truncatedString
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.stoker.Settings
import org.apache.spark.sql.execution.stoker.runtime.NodeMetrics
import org.apache.spark.sql.execution.stoker.substrait.{Lowered, Lowering, Relation}
import org.apache.spark.sql.execution.{ExplainUtils, SparkPlan}

/** A plan node of Stoker's. To Spark each is an ordinary node that gives rows. */
trait StokerExec extends SparkPlan {

  /** What the plan prints after the node's name. An element that is a list of expressions is printed as one. */
  protected def details: Seq[Any]

  @transient private lazy val printedDetails: Seq[Either[String, Seq[String]]] = {
    val lowering = new Lowering(Settings.disabled(conf))
    def show(detail: Any) = detail match {
      case expression: Expression => lowering.show(expression)
      case other => other.toString
    }
    details.flatMap {
      case list: Seq[_] => Some(Right(list.map(show)))
      case optional: Option[_] => optional.map(detail => Left(show(detail)))
      case detail => Some(Left(show(detail)))
    }
  }

  def explainBridges: Seq[String] = {
    val lowering = new Lowering(Settings.disabled(conf))
    def explain(detail: Any): Seq[String] = detail match {
      case expression: Expression => lowering.explainBridges(expression)
      case list: Seq[_] => list.flatMap(explain)
      case Some(present) => explain(present)
      // A window prints its functions itself.
      case text: String if text.startsWith(s"${Lowered.Bridge}(") => Seq(s"$text: a part of it has no kernel")
      case _ => Nil
    }
    explain(details)
  }

  override def argString(maxFields: Int): String =
    printedDetails.map(_.fold(identity, truncatedString(_, "[", ", ", "]", maxFields))).mkString(", ")

  override def verboseStringWithOperatorId(): String =
    s"""
       |$formattedNodeName
       |${ExplainUtils.generateFieldString("Output", output)}
       |Arguments: ${argString(conf.maxToStringFields)}
       |""".stripMargin
}

/** A node that is one or more operators in the pipeline of the node above it. */
trait PipelineStep extends StokerExec {
  protected def write(builder: PipelineBuilder): Relation

  /** Runs the node's subqueries, and adds it to the pipeline. */
  final def addTo(builder: PipelineBuilder): Relation = executeQuery(write(builder))

  override protected def doExecute(): RDD[InternalRow] = StokerColumnarToRowExec(this).execute()
}

/** A step in the place of a node of Spark's, of whose class it is not. */
trait StokerOperator extends PipelineStep {

  /**
   * The node of Spark's that computes the same from the same children. Output, partitioning and canonical form come
   * from it, so that they are what Spark planned with.
   */
  protected def sparkEquivalent: SparkPlan

  protected def metricKeys: Seq[String]

  @transient protected final lazy val equivalent: SparkPlan = sparkEquivalent

  // Spark's nodes above ask for it on executors too, where not every equivalent can be made.
  private lazy val knownOutput = equivalent.output.toList

  override def output: Seq[Attribute] = knownOutput
  override def outputPartitioning: Partitioning = equivalent.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = equivalent.outputOrdering
  override def producedAttributes: AttributeSet = AttributeSet(expressions) -- inputSet
  override protected def doCanonicalize(): SparkPlan = equivalent.canonicalized

  override lazy val metrics: Map[String, SQLMetric] = NodeMetrics.create(sparkContext, metricKeys)
}
