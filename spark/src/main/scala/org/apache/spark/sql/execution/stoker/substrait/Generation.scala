package org.apache.spark.sql.execution.stoker.substrait

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.types.{ArrayType, DataType, IntegerType, MapType}

/**
 * A generator as the engine runs it: a row for each member of `source`, which may also be a plain count. The columns
 * that it generates are the `repeated` values, and then the position and the member, or else the member's fields.
 */
final case class Generation(
    source: Expression,
    hasPosition: Boolean = false,
    unpacksMember: Boolean = false,
    repeated: Seq[Expression] = Nil) {

  /** Of the columns that the engine puts in the place of the source. */
  def memberTypes: Seq[DataType] = Seq(IntegerType).filter(_ => hasPosition) ++ (source.dataType match {
    case ArrayType(element, _) => Seq(element)
    case MapType(key, value, _) => Seq(key, value)
    case _ => Nil
  })
}

object Generation {

  /** None for a generator that is not Spark's own, since that may hold rows back until its input ends. */
  def of(generator: Generator): Option[Generation] = Some(generator).collect {
    case explode: ExplodeBase => Generation(explode.child, explode.position)
    case Inline(structs) => Generation(structs, unpacksMember = true)
    case stack: Stack => Generation(rowsOf(stack), unpacksMember = true)
    case ReplicateRows(count +: values) => Generation(count, repeated = values)
    case _ if generator.getClass.getName.startsWith("org.apache.spark.sql.catalyst.") =>
      Generation(GeneratedRows(generator), unpacksMember = true)
  }

  private def rowsOf(stack: Stack): Expression = {
    val fields = stack.elementSchema.fields.toSeq
    CreateArray(Seq.tabulate(stack.children.head.eval().asInstanceOf[Int]) { row =>
      CreateNamedStruct(fields.zipWithIndex.flatMap { case (field, column) =>
        val value = stack.children.lift(1 + row * fields.size + column)
        Seq(Literal(field.name), value.getOrElse(Literal(null, field.dataType)))
      })
    })
  }
}

/** What a generator gives for one row, as an array. */
private final case class GeneratedRows(child: Expression) extends UnaryExpression with CodegenFallback {
  override def dataType: DataType = child.dataType
  override def nullable: Boolean = false
  override def toString: String = child.toString
  override protected def withNewChildInternal(newChild: Expression): Expression = copy(newChild)

  override def eval(input: InternalRow): Any = {
    val rows = Array.newBuilder[Any]
    child.asInstanceOf[Generator].eval(input).foreach(row => rows += row.copy())
    new GenericArrayData(rows.result())
  }
}
