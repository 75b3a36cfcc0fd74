package org.apache.spark.sql.execution.stoker.substrait

import scala.collection.mutable

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.types._

/** One of the engine's accumulators. If it `merges`, its arguments are the columns of a state. */
final case class Measure(
    name: String,
    arguments: Seq[Expression],
    filter: Option[Expression],
    merges: Boolean,
    stateTypes: Seq[DataType],
    options: Map[String, String])

/** Expresses the buffers of Spark's aggregate functions in the engine's accumulators, which functions may share. */
final class AggregateLowering {
  private val states = mutable.ArrayBuffer.empty[(Measure, Seq[Attribute])]

  def measures: Seq[Measure] = states.map(_._1).toList

  /** The columns that the engine outputs after the keys. */
  def stateColumns: Seq[Attribute] = states.flatMap(_._2).toList

  /** The function's buffer, in terms of the state columns. None if the engine lacks the function. */
  def bufferOf(aggregate: AggregateExpression): Option[Seq[Expression]] = {
    val function = aggregate.aggregateFunction
    val merges = aggregate.mode == PartialMerge || aggregate.mode == Final
    val buffer = function.inputAggBufferAttributes
    val options = Shape.optionsOf(function)

    def accumulate(name: String, input: Seq[Expression], state: Seq[Expression], extra: (String, String)*) = {
      val filter = if (merges) None else aggregate.filter
      stateOf(Measure(name, if (merges) state else input, filter, merges, state.map(_.dataType), extra.toMap))
    }
    def count(input: Seq[Expression], state: Expression) = accumulate("Count", input.filter(mayBeNull), Seq(state))
    def sum(input: Expression, state: Seq[Expression]) = state.head.dataType match {
      case _: DecimalType =>
        val isFinal = aggregate.mode == Final || aggregate.mode == Complete
        accumulate("Sum", Seq(input), state, "final" -> isFinal.toString)
      case dataType =>
        val widened = if (input.dataType == dataType) input else Cast(input, dataType, None, EvalMode.LEGACY)
        accumulate("Sum", Seq(widened), state, options.toSeq: _*)
    }

    Option(function).filter(_ => !options.get("mode").contains("TRY")).collect {
      case Count(children) => count(children, buffer.head)
      case total: Sum if isNumber(total.child) => sum(total.child, buffer)
      case average: Average if average.child.dataType.isInstanceOf[DecimalType] =>
        val isEmpty = EqualTo(buffer(1), Literal(0L))
        sum(average.child, Seq(buffer.head, isEmpty)).head +: count(Seq(average.child), buffer(1))
      case average: Average if isNumber(average.child) =>
        Coalesce(sum(average.child, buffer.take(1)) :+ Literal(0.0)) +: count(Seq(average.child), buffer(1))
      case _: Min | _: Max if Types.isComparable(function.dataType) =>
        accumulate(function.nodeName, function.children, buffer)
      case First(child, ignoreNulls) => accumulate("First", Seq(child), buffer, "ignoreNulls" -> ignoreNulls.toString)
      case Last(child, ignoreNulls) => accumulate("Last", Seq(child), buffer, "ignoreNulls" -> ignoreNulls.toString)
    }
  }

  private def isNumber(input: Expression) = input.dataType.isInstanceOf[NumericType]

  private def mayBeNull(input: Expression) = input match {
    case _: Literal | _: Attribute => input.nullable
    case _ => true
  }

  private def stateOf(measure: Measure): Seq[Attribute] = {
    def identity(of: Measure) =
      of.copy(arguments = of.arguments.map(_.canonicalized), filter = of.filter.map(_.canonicalized))
    val canShare = (measure.arguments ++ measure.filter).forall(_.deterministic)
    states
      .collectFirst { case (known, columns) if canShare && identity(known) == identity(measure) => columns }
      .getOrElse {
        val columns = measure.stateTypes.map(AttributeReference("state", _)())
        states += measure -> columns
        columns
      }
  }
}
