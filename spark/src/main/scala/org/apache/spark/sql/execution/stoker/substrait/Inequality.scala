package org.apache.spark.sql.execution.stoker.substrait

import org.apache.spark.sql.catalyst.expressions._

/** A comparison of an expression of a join's left input with one of its right input. */
final case class Inequality(left: Expression, right: Expression, leftIsGreater: Boolean)

object Inequality extends PredicateHelper {
  val Rule = "inequalityIndex"

  /** None if another conjunct can fail, since that has to see the pairs that Spark gives it. */
  def within(condition: Expression, left: AttributeSet, right: AttributeSet, lowering: Lowering): Seq[Inequality] = {
    def isOf(side: AttributeSet, operand: Expression) =
      operand.references.nonEmpty && operand.references.subsetOf(side) && operand.deterministic &&
        !lowering.lower(operand).usesBridge
    def between(greater: Expression, less: Expression) =
      if (isOf(left, greater) && isOf(right, less)) Some(Inequality(greater, less, leftIsGreater = true))
      else Some(Inequality(less, greater, leftIsGreater = false)).filter(_ => isOf(left, less) && isOf(right, greater))
    def of(conjunct: Expression): Option[Inequality] = conjunct match {
      case _ if lowering.lower(conjunct).usesBridge => None
      case _: GreaterThan | _: GreaterThanOrEqual => between(conjunct.children.head, conjunct.children.last)
      case _: LessThan | _: LessThanOrEqual => between(conjunct.children.last, conjunct.children.head)
      case _ => None
    }
    val (inequalities, others) = splitConjunctivePredicates(condition).partition(of(_).nonEmpty)
    if (lowering.disabled.contains(Rule) || others.exists(lowering.canFail)) Nil else inequalities.flatMap(of)
  }
}
