package org.apache.spark.sql.execution.stoker.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.{DecimalType, MapType, StringType}

/** Spark 3.3 has three classes of cast, and wraps decimal arithmetic in casts and a check that give it its type. */
object OldestShapes extends Shapes {
  override def shapes: PartialFunction[Expression, Option[Shape]] = {
    // It is in scientific notation, whatever the mode.
    case cast: CastBase if cast.child.dataType.isInstanceOf[DecimalType] && cast.dataType == StringType =>
      asCast(cast, "LEGACY")
    case cast: AnsiCast => asCast(cast, "ANSI")
    case cast: TryCast => asCast(cast, "TRY")
    // With ANSI on, a missing key is an error.
    case lookup: GetMapValue if lookup.failOnError => None
    case lookup: ElementAt if lookup.failOnError && lookup.left.dataType.isInstanceOf[MapType] => None
    case check @ CheckOverflow(operation: BinaryArithmetic, _, _) =>
      val raises = Shape.optionsOf(check)("mode") == "ANSI" || Shape.optionsOf(operation)("mode") == "ANSI"
      val options = Map("mode" -> (if (raises) "ANSI" else "LEGACY"), "roundsTo38Digits" -> "true")
      Some(Shape(operation.nodeName, operation.children.map(unpromoted), options))
    // Its value may have more digits than its type.
    case operation: BinaryArithmetic if operation.dataType.isInstanceOf[DecimalType] => None
    case division: IntegralDivide if division.left.dataType.isInstanceOf[DecimalType] =>
      Some(Shape.standard(division).copy(operands = division.children.map(unpromoted)))
  }

  private def asCast(cast: CastBase, mode: String) =
    Some(Shape.standard(cast).copy(name = "Cast").withOptions("mode" -> mode))

  private def unpromoted(operand: Expression): Expression = operand match {
    case PromotePrecision(child) => unpromoted(child)
    case Cast(value, wider: DecimalType, _, _)
        if value.dataType.isInstanceOf[DecimalType] && wider.isWiderThan(value.dataType) =>
      value
    case _ => operand
  }
}
