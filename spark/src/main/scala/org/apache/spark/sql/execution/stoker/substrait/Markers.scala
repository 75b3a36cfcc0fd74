package org.apache.spark.sql.execution.stoker.substrait

import java.math.{BigDecimal => JavaDecimal, BigInteger}

import org.apache.spark.SparkArithmeticException
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.Block._
import org.apache.spark.sql.catalyst.expressions.codegen.{CodeGenerator, CodegenContext, CodegenFallback, ExprCode}
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.types.{BinaryType, DataType, Decimal, DecimalType}

/** Only for printing plans. */
private case class EvaluatedBySpark(child: Expression) extends UnaryExpression with Unevaluable {
  override def dataType: DataType = child.dataType
  override def toString: String = s"${Lowered.Bridge}($child)"
  override protected def withNewChildInternal(newChild: Expression): Expression = copy(newChild)
}

/** Has Spark's interpreter evaluate the child, in generated code too. */
private case class Interpreted(child: Expression) extends UnaryExpression with CodegenFallback {
  override def dataType: DataType = child.dataType
  override def nullable: Boolean = child.nullable
  override def eval(input: InternalRow): Any = child.eval(input)
  override protected def withNewChildInternal(newChild: Expression): Expression = copy(newChild)
}

/** A part of a value that an INSERT casts. Spark reports any arithmetic error within as an overflow of that cast. */
private case class BeneathInsertedCast(child: Expression, from: DataType, to: DataType, column: String)
    extends UnaryExpression {
  override def dataType: DataType = child.dataType
  override protected def withNewChildInternal(newChild: Expression): Expression = copy(child = newChild)

  def overflow: ArithmeticException = QueryExecutionErrors.castingCauseOverflowErrorInTableInsert(from, to, column)

  override def eval(input: InternalRow): Any =
    try child.eval(input)
    catch { case _: SparkArithmeticException => throw overflow }

  override protected def doGenCode(context: CodegenContext, result: ExprCode): ExprCode = {
    val inner = child.genCode(context)
    result.copy(code = code"""
      boolean ${result.isNull} = true;
      ${CodeGenerator.javaType(dataType)} ${result.value} = ${CodeGenerator.defaultValue(dataType)};
      try {
        ${inner.code}
        ${result.isNull} = ${inner.isNull};
        ${result.value} = ${inner.value};
      } catch (${classOf[SparkArithmeticException].getName} ignored) {
        throw ${context.addReferenceObj("cast", this)}.overflow();
      }""")
  }
}

/**
 * Reads a sum that may have passed its precision, as an ungrouped one can. Spark's own check then sees the value
 * and raises the error, where the row's decimal getter would raise another.
 */
private case class UnboundedDecimal(bytes: Expression, dataType: DecimalType)
    extends UnaryExpression
    with CodegenFallback {
  override def child: Expression = bytes
  override protected def withNewChildInternal(newChild: Expression): Expression = copy(newChild)
  override protected def nullSafeEval(value: Any): Any =
    Decimal(new JavaDecimal(new BigInteger(value.asInstanceOf[Array[Byte]]), dataType.scale))
}

private object UnboundedDecimal {
  def forFirstField(dataType: DataType): Expression = dataType match {
    case wide: DecimalType if wide.precision > Decimal.MAX_LONG_DIGITS =>
      UnboundedDecimal(BoundReference(0, BinaryType, nullable = true), wide)
    case _ => BoundReference(0, dataType, nullable = true)
  }
}
