package org.apache.spark.sql.execution.stoker.planner

import org.apache.spark.sql.catalyst.expressions.{Expression, IsNotNull, PredicateHelper}

object Conjuncts extends PredicateHelper {

  /**
   * The conjuncts of a filter in the order of Spark's generated code, which decides which errors a row can raise:
   * a column's null check comes just before the first conjunct that reads the column, and the other checks last.
   */
  def inSparksOrder(condition: Expression): Seq[Expression] = {
    val (nullChecks, others) = splitConjunctivePredicates(condition).partition {
      case IsNotNull(checked) => isNullIntolerant(checked)
      case _ => false
    }
    val guarded = others.foldLeft(Vector.empty[Expression]) { (ordered, conjunct) =>
      val guards = nullChecks.filter(check => conjunct.references.exists(_.semanticEquals(check.children.head)))
      ordered ++ guards.filterNot(ordered.contains) :+ conjunct
    }
    guarded ++ nullChecks.filterNot(guarded.contains)
  }
}
