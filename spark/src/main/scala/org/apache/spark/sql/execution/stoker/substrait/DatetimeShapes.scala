package org.apache.spark.sql.execution.stoker.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StringType

object DatetimeShapes extends Shapes {
  override def shapes: PartialFunction[Expression, Option[Shape]] = {
    // Spark does not evaluate the pattern for what is not a string.
    case parse: ToTimestamp if !parse.left.dataType.isInstanceOf[StringType] =>
      Some(Shape.standard(parse).copy(operands = Seq(parse.left))).filter(_ => parse.right.isInstanceOf[Literal])
    case parse: ToTimestamp => byPattern(parse)
    case print: DateFormatClass => byPattern(print)
    case print: FromUnixTime => byPattern(print)
    case shift: FromUTCTimestamp => Some(byName(shift, shift.right))
    case shift: ToUTCTimestamp => Some(byName(shift, shift.right))
    case next: NextDay => Some(byName(next, next.dayOfWeek))
    case truncation: TruncDate => Some(byName(truncation, truncation.format))
    case truncation: TruncTimestamp => Some(byName(truncation, truncation.format))
  }

  private def byPattern(call: BinaryExpression): Option[Shape] = {
    val policy = SQLConf.get.legacyTimeParserPolicy.toString
    Some(byName(call, call.right).withOptions("timeParserPolicy" -> policy)).filter(_ => policy != "LEGACY")
  }

  // The engine cannot tell a literal from the value of a subquery, which Spark checks only when a row uses it.
  private def byName(call: Expression, name: Expression): Shape =
    Shape.standard(call).withOptions("isSpelledOut" -> name.isInstanceOf[Literal])
}
