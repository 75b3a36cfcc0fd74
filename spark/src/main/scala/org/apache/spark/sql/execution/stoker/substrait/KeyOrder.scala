package org.apache.spark.sql.execution.stoker.substrait

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.IntegerType

/**
 * What a comparator of `array_sort` amounts to. `path` has the fields that lead from an element to its key, and `nulls`
 * is "first", "last" or "unordered".
 */
private final case class KeyOrder(path: Seq[Int], isDescending: Boolean, nulls: String)

/**
 * A comparator that only compares the two keys and tests them for null gives one answer for all pairs that stand in the
 * same relation, so a few samples show whether it is an order. If it is, any stable sort gives Spark's result.
 */
private object KeyOrder {
  def of(comparator: Expression): Option[KeyOrder] = comparator match {
    case LambdaFunction(body, parameters @ Seq(left, _), _) if !capturesVariable(body, parameters.map(_.exprId)) =>
      body.collectFirst { case BinaryComparison(Key(_, path), _) => path }.flatMap { path =>
        classify(path, (first, second) => signOf(body, path, id => if (id == left.exprId) first else second))
      }
    case _ => None
  }

  private def capturesVariable(body: Expression, parameters: Seq[ExprId]): Boolean = body.exists {
    case variable: NamedLambdaVariable => !parameters.contains(variable.exprId)
    case _ => false
  }

  private def classify(path: List[Int], sign: (Option[Int], Option[Int]) => Option[Int]): Option[KeyOrder] = {
    // Whether the first comes before the second, if the comparator is consistent about the two.
    def isBefore(first: Option[Int], second: Option[Int]): Option[Boolean] =
      sign(first, second)
        .filter(order => order != 0 && sign(second, first).contains(-order) && sign(first, first).contains(0))
        .map(_ < 0)
    val nulls = isBefore(None, Some(0)).fold("unordered")(if (_) "first" else "last")
    isBefore(Some(0), Some(1)).map(ascends => KeyOrder(path, !ascends, nulls))
  }

  // Empty if the body depends on anything but the keys' relation, or gives no number.
  private def signOf(body: Expression, path: List[Int], sampleOf: ExprId => Option[Int]): Option[Int] = {
    def sample(id: ExprId) = sampleOf(id).fold(Literal(null, IntegerType))(Literal(_, IntegerType))
    val sampled = body.transformDown {
      case test @ BinaryComparison(Key(first, `path`), Key(second, `path`)) =>
        test.withNewChildren(Seq(sample(first), sample(second)))
      case IsNull(Key(id, `path`)) => IsNull(sample(id))
      case IsNotNull(Key(id, `path`)) => IsNotNull(sample(id))
    }
    Some(sampled).filter(_.foldable).flatMap(constant => Try(constant.eval()).toOption).collect { case order: Int =>
      Integer.signum(order)
    }
  }

  /** A lambda's variable, or a field within it. */
  private object Key {
    def unapply(expression: Expression): Option[(ExprId, List[Int])] = expression match {
      case variable: NamedLambdaVariable => Some((variable.exprId, Nil))
      case field: GetStructField => unapply(field.child).map { case (id, path) => (id, path :+ field.ordinal) }
      case _ => None
    }
  }
}
