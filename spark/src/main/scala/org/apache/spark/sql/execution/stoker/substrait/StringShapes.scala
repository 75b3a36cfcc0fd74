package org.apache.spark.sql.execution.stoker.substrait

import java.util.Locale

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.objects.Invoke
import org.apache.spark.sql.execution.stoker.Disabled
import org.apache.spark.sql.types.StringType

/** Strings, regular expressions and number formats. */
object StringShapes extends Shapes {
  override def shapes: PartialFunction[Expression, Option[Shape]] = {
    case cased @ (_: Upper | _: Lower | _: InitCap) =>
      Some(Shape.standard(cased).withOptions("language" -> Locale.getDefault.getLanguage))
    case patterned @ (_: RLike | _: RegExpExtract | _: RegExpExtractAll | _: RegExpReplace | _: StringSplit |
        _: StringToMap | _: FormatNumber) =>
      Some(withLiterals(patterned))
    case position if position.nodeName == "RegExpInStr" =>
      Some(withLiterals(position).withOptions("countsChars" -> countsChars(position)))
    // Spark skips the values of a null format.
    case format: FormatString if format.nullable && format.children.tail.exists(canFail) => None
    case format: FormatString => Some(withLiterals(format))
    case like: MultiLikeBase =>
      val patterns = Shape.fieldsOf(like)("patterns").asInstanceOf[Seq[Any]]
      Some(Shape(like.nodeName, like.child +: patterns.map(Literal(_, StringType)), Map.empty))
    // In the order in which Spark evaluates them.
    case locate: StringLocate => Some(Shape(locate.nodeName, Seq(locate.start, locate.substr, locate.str), Map.empty))
    case elt: Elt if elt.children.tail.exists(canFail) => Some(asBranches(elt)).filter(_ => elt.deterministic)
    case call: Invoke if call.targetObject.dataType == StringType =>
      Some(Shape(s"UTF8String.${call.functionName}", call.children, Map.empty))
  }

  /** Tells the engine which operands it may decline by their value. That of a subquery comes too late. */
  private def withLiterals(expression: Expression): Shape = {
    val flags = expression.children.map(child => if (child.isInstanceOf[Literal]) '1' else '0')
    Shape.standard(expression).withOptions("literals" -> flags.mkString)
  }

  /** Patch releases of Spark differ in whether an emoji is one position or two. */
  private def countsChars(position: Expression): Boolean = {
    val emoji = new String(Character.toChars(Character.MIN_SUPPLEMENTARY_CODE_POINT))
    position.withNewChildren(Seq(Literal(emoji + "a"), Literal("a"), Literal(0))).eval() == 3
  }

  /** Spark evaluates only the chosen value. The last branch is for a number that chooses none. */
  private def asBranches(elt: Elt): Shape = {
    val number = elt.children.head
    val values = elt.children.tail
    val branches = values.zipWithIndex.flatMap { case (value, index) =>
      Seq(EqualTo(number, Literal(index + 1)), value)
    }
    val outOfRange = elt.withNewChildren(number +: values.map(value => Literal(null, value.dataType)))
    Shape("CaseWhen", branches :+ outOfRange, Map.empty)
  }

  private def canFail(expression: Expression): Boolean = new Lowering(new Disabled("")).canFail(expression)
}
