package org.apache.spark.sql.execution.stoker.substrait

import java.util.IdentityHashMap

import scala.collection.mutable

import org.apache.spark.sql.catalyst.analysis.FunctionRegistry
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.ExecSubqueryExpression
import org.apache.spark.sql.execution.stoker.Disabled
import org.apache.spark.sql.types.DataType
import org.stoker.jni.Engine
import org.stoker.proto.FunctionQuery

/** An expression as the engine will see it. */
sealed trait Lowered {
  def dataType: DataType

  /** Also true for whatever Spark evaluates, since nothing is known about that. */
  def canFail: Boolean = false
}

object Lowered {
  final case class Column(attribute: Attribute) extends Lowered {
    override def dataType: DataType = attribute.dataType
  }

  /** A literal, or the value of a subquery. */
  final case class Constant(value: Expression) extends Lowered {
    override def dataType: DataType = value.dataType
  }

  /** `onHost` is the expression for the rows that the engine leaves to Spark, bound to a row of the arguments. */
  final case class Call(
      name: String,
      arguments: Seq[Lowered],
      dataType: DataType,
      options: Map[String, String],
      onHost: Option[Expression],
      failsItself: Boolean)
      extends Lowered {
    override val canFail: Boolean = failsItself || arguments.exists(_.canFail)
  }

  /** The name of a call that has no kernel. */
  val Bridge = "jvm"
}

/**
 * Decides which parts of an expression the engine evaluates, by asking its registry under the class names of
 * Spark's expressions. Any expression of a supported type can be lowered: at worst Spark evaluates all of it.
 */
final class Lowering(disabled: Disabled) {
  import Lowered._

  private val known = new IdentityHashMap[Expression, Lowered]

  def lower(expression: Expression): Lowered = Option(known.get(expression)).getOrElse {
    val lowered = lowerAnew(expression)
    known.put(expression, lowered)
    lowered
  }

  def canFail(expression: Expression): Boolean = !Types.isSupported(expression.dataType) || lower(expression).canFail

  /** The expression as Spark prints it, with `jvm(…)` around what Spark evaluates. */
  def show(expression: Expression): String = mark(expression).toString

  private def mark(expression: Expression): Expression = expression match {
    case _: Alias | _: SortOrder | _: TaggingExpression | _: aggregate.AggregateExpression |
        _: aggregate.AggregateFunction =>
      expression.mapChildren(mark)
    case _ =>
      lower(expression) match {
        case call: Call if call.name == Bridge => EvaluatedBySpark(expression)
        case _: Call => expression.mapChildren(mark)
        case _ => expression
      }
  }

  private def lowerAnew(expression: Expression): Lowered = expression match {
    case Alias(child, _) => lower(child)
    case tag: TaggingExpression => lower(tag.child)
    case attribute: Attribute => Column(attribute)
    case _ if Lowering.isConstant(expression) => Constant(expression)
    case _ => native(expression).getOrElse(bridged(expression))
  }

  private def native(expression: Expression): Option[Lowered] =
    Shape.of(expression).filter(isAllowed(expression, _)).flatMap { case shape @ Shape(name, operands, options) =>
      val arguments = operands.toList.map(lower)
      if (Lowering.Conditionals(name)) {
        Some(Call(name, arguments, expression.dataType, Map.empty, None, false))
      } else {
        Some(Lowering.query(name, arguments, expression.dataType, options, isAggregate = false))
          .filter(_ != Engine.NoKernel)
          .map(support =>
            Call(
              name,
              arguments,
              expression.dataType,
              options,
              forOddRows(expression, shape),
              support == Engine.KernelCanFail))
      }
    }

  private def isAllowed(expression: Expression, shape: Shape): Boolean = {
    val accepts: DataType => Boolean =
      if (Lowering.OnlyMoveValues(shape.name)) Types.isSupported
      else if (Lowering.comparesValues(expression)) Types.isComparable
      else Types.isUnderstood
    (expression +: shape.operands).forall(part => accepts(part.dataType)) &&
    !isDisabled(expression) && !mayRaiseWhereSparkSkips(expression)
  }

  def isDisabled(expression: Expression): Boolean = disabled.names.nonEmpty && {
    val className = expression.getClass.getName
    val sqlNames = FunctionRegistry.expressions.collect {
      case (name, (info, _)) if info.getClassName == className => name
    }
    (sqlNames.toSeq :+ expression.prettyName :+ expression.getClass.getSimpleName).exists(disabled.contains)
  }

  // Outside ANSI mode, Spark does not evaluate the dividend of a zero.
  private def mayRaiseWhereSparkSkips(expression: Expression): Boolean = expression match {
    case _: DivModLike | _: Pmod =>
      val Seq(dividend, divisor) = expression.children
      val isNotZero = divisor.isInstanceOf[Literal] && divisor != Literal.default(divisor.dataType)
      !Shape.optionsOf(expression).get("mode").contains("ANSI") && !isNotZero && canFail(dividend)
    case _ => false
  }

  private def forOddRows(expression: Expression, shape: Shape): Option[Expression] = expression match {
    case _: BinaryComparison | _: IsNull | _: IsNotNull | _: Not => None
    case _: In | _: InSet if shape.operands.tail.forall(_.isInstanceOf[Literal]) => None
    case _ =>
      val finishesSum =
        expression.isInstanceOf[CheckOverflowInSum] || expression.isInstanceOf[DecimalDivideWithOverflowCheck]
      def bind(node: Expression): Expression = shape.operands.indexWhere(_ eq node) match {
        case _ if node.isInstanceOf[Literal] => node
        case -1 => Lowering.withChildren(node, bind)
        case 0 if finishesSum => UnboundedDecimal.forFirstField(node.dataType)
        case index => BoundReference(index, node.dataType, node.nullable)
      }
      Some(Lowering.withChildren(expression, bind))
  }

  // The engine evaluates the arguments for all rows, so only what cannot fail is cut out as an argument.
  private def bridged(expression: Expression): Lowered = {
    val arguments = mutable.LinkedHashMap.empty[Expression, (Int, Lowered)]
    def bind(operand: Expression): Expression = operand match {
      case _ if operand.foldable || Lowering.isConstant(operand) => operand
      case _: LambdaFunction | _: SortOrder => operand.mapChildren(bind)
      case _ if canFail(operand) => operand.mapChildren(bind)
      case _ =>
        val (index, _) = arguments.getOrElseUpdate(operand.canonicalized, (arguments.size, lower(operand)))
        BoundReference(index, operand.dataType, operand.nullable)
    }
    val onHost = expression.mapChildren(bind)
    Call(Bridge, arguments.values.map(_._2).toList, expression.dataType, Map.empty, Some(onHost), failsItself = true)
  }
}

object Lowering {
  private val Conditionals = Set("And", "Or", "If", "CaseWhen", "Coalesce")

  /** These need not understand a value to pass it on. */
  private val OnlyMoveValues = Conditionals ++
    Seq("IsNull", "IsNotNull", "GetStructField", "CreateNamedStruct", "CreateArray", "GetArrayItem", "Size")

  /** Spark merges scalar subqueries over one table into one that gives a struct. */
  def isConstant(expression: Expression): Boolean = expression match {
    case _: Literal => true
    case subquery: ExecSubqueryExpression => subquery.children.isEmpty
    case GetStructField(struct, _, _) => isConstant(struct)
    case _ => false
  }

  private def comparesValues(expression: Expression): Boolean = expression match {
    case _: BinaryComparison | _: In | _: InSet | _: HashExpression[_] => true
    case _ => false
  }

  private def withChildren(expression: Expression, change: Expression => Expression): Expression =
    if (expression.children.isEmpty) expression else expression.withNewChildren(expression.children.map(change))

  def query(
      name: String,
      arguments: Seq[Lowered],
      result: DataType,
      options: Map[String, String],
      isAggregate: Boolean): Int = {
    val operands = arguments.zipWithIndex.map {
      case (Lowered.Constant(Literal(value, dataType)), _) => Types.literal(value, dataType)
      case (_, index) => Messages.field(index)
    }
    val query = FunctionQuery.newBuilder
      .setName(name)
      .setIsAggregate(isAggregate)
      .setCall(Messages.call(0, operands, result, options))
      .setInput(Types.struct(arguments.map(_.dataType)))
    Engine.instance.queryFunction(query.build.toByteArray)
  }
}
