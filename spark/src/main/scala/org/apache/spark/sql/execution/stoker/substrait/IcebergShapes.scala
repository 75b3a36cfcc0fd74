package org.apache.spark.sql.execution.stoker.substrait

import java.util.Locale

import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.catalyst.expressions.{Expression, IntegerLiteral, Literal}
import org.apache.spark.sql.types.{BinaryType, StringType}

/** Iceberg's partition transforms, which Spark calls as static methods. */
private[substrait] object IcebergShapes {
  private val Function = """org\.apache\.iceberg\.spark\.functions\.(\w+)Function\$.*""".r

  def of(expression: Expression): Option[Shape] = Some(expression)
    .collect { case call: StaticInvoke if call.functionName == "invoke" => (call.staticObject.getName, call.arguments) }
    .collect {
      case (Function("Truncate"), Seq(width @ Positive(), text))
          if text.dataType == StringType || text.dataType == BinaryType =>
        Shape("Substring", Seq(text, Literal(1), width), Map.empty)
      case (Function(name @ ("Bucket" | "Truncate")), Seq(width @ Positive(), value)) => transform(name, value, width)
      case (Function(name @ ("Years" | "Months" | "Days" | "Hours")), Seq(time)) => transform(name, time)
    }

  private def transform(name: String, operands: Expression*) =
    Shape(s"Iceberg.${name.toLowerCase(Locale.ROOT)}", operands.toList, Map.empty)

  private object Positive {
    def unapply(expression: Expression): Boolean = IntegerLiteral.unapply(expression).exists(_ > 0)
  }
}
