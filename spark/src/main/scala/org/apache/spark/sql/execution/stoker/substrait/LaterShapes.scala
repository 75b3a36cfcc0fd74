package org.apache.spark.sql.execution.stoker.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.execution.stoker.SparkRelease.{isFrom42, isFrom43}
import org.apache.spark.sql.types.{DataType, DoubleType, FloatType}

/** Where releases after Spark 4.1, whose results the kernels give, have changed a result. */
object LaterShapes extends Shapes {
  override def shapes: PartialFunction[Expression, Option[Shape]] = {
    case _: Asinh | _: Acosh if isFrom42 => None
    case mask if isFrom43 && mask.nodeName == "Mask" => None
    // A zero character no longer stands for a deletion.
    case translate: StringTranslate if isFrom43 && mayHaveZero(translate.replaceExpr) => None
    case cast: Cast if isFrom43 && isTime(cast.dataType) && !isTime(cast.child.dataType) => None
    case call: StaticInvoke if isFrom43 && call.functionName == "getSecondsOfTimeWithFraction" => None
    case value: AggregateValue if isFrom43 && value.nodeName == "Percentile.eval" =>
      Some(Shape.standard(value).withOptions("startsFromLower" -> true))
  }

  /** Whether the engine's aggregate of this name would give another result. */
  def differs(function: AggregateFunction): Boolean = isFrom42 && {
    val types = function.children.map(_.dataType)
    val keepsNulls = Shape.optionsOf(function).get("ignoreNulls").contains("false")
    val hasReals = types.exists(_.existsRecursively(part => part == FloatType || part == DoubleType))
    function.nodeName match {
      case "CollectList" => keepsNulls
      case "CollectSet" | "Mode" => keepsNulls || hasReals
      case "Percentile" | "PercentileDisc" | "ApproximatePercentile" | "HistogramNumeric" => types.exists(isTime)
      case _ => false
    }
  }

  private def isTime(dataType: DataType) = Types.Time.unapply(dataType).nonEmpty

  private def mayHaveZero(text: Expression) = text match {
    case Literal(value, _) => String.valueOf(value).contains(0.toChar)
    case _ => true
  }
}
