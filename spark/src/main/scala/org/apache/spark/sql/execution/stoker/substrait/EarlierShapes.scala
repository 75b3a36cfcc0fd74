package org.apache.spark.sql.execution.stoker.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.execution.stoker.SparkRelease.isFrom35
import org.apache.spark.sql.types.{DayTimeIntervalType, DecimalType}
import org.apache.spark.unsafe.types.ByteArray

/**
 * Where earlier releases have another form or result than the kernels. Corrections come in patch releases too, so the
 * running Spark is asked where that is possible.
 */
object EarlierShapes extends Shapes {
  private val Emoji = new String(Character.toChars(Character.MIN_SUPPLEMENTARY_CODE_POINT))

  private lazy val hyperbolicsOverflow = Asinh(Literal(Double.MaxValue)).eval() == Double.PositiveInfinity
  private lazy val likeMissesEmoji = !new Like(Literal(Emoji), Literal(Emoji)).eval().asInstanceOf[Boolean]
  private lazy val splitEndsEmpty =
    StringSplit(Literal("a"), Literal(""), Literal(-1)).eval().asInstanceOf[ArrayData].numElements() > 1

  override def shapes: PartialFunction[Expression, Option[Shape]] = {
    case encode: Base64 if !isFrom35 => Some(Shape("Base64.encode", Seq(encode.child, Literal(true)), Map.empty))
    // A negative length is an error.
    case pad: StaticInvoke if !isFrom35 && pad.staticObject == classOf[ByteArray] && pad.functionName.endsWith("pad") =>
      None
    // The longest intervals overflow on the way.
    case Cast(span, _: DecimalType, _, _) if !isFrom35 && span.dataType.isInstanceOf[DayTimeIntervalType] => None
    case _: Asinh | _: Acosh if hyperbolicsOverflow => None
    case like: Like if likeMissesEmoji && mayBe(like.right)(hasEmoji) => None
    case like: MultiLikeBase if likeMissesEmoji && hasEmoji(Shape.fieldsOf(like)("patterns").toString) => None
    case split @ (_: StringSplit | _: StringToMap)
        if splitEndsEmpty && split.children.tail
          .filter(_.dataType == split.children.head.dataType)
          .exists(mayBe(_)(_.isEmpty)) =>
      None
  }

  private def hasEmoji(text: String) = text.exists(Character.isSurrogate)

  private def mayBe(text: Expression)(isSo: String => Boolean) = text match {
    case Literal(value, _) => isSo(String.valueOf(value))
    case _ => true
  }
}
