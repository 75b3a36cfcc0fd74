package org.apache.spark.sql.execution.stoker.substrait

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.expressions.{Expression, JsonTuple}
import org.apache.spark.sql.types.{DataType, StringType}

/** One column of a `json_tuple`. It has all the names, since a value that Spark cannot copy voids the whole tuple. */
final case class JsonTupleField(json: Expression, names: Seq[Expression], ordinal: Int)
    extends Expression
    with CodegenFallback {
  @transient lazy val tuple: JsonTuple = JsonTuple(children)

  override def children: Seq[Expression] = json +: names
  override def dataType: DataType = StringType
  override def nullable: Boolean = true
  override def toString: String = s"json_tuple($json, ${names(ordinal)})"

  override def eval(input: InternalRow): Any = tuple.eval(input).toIterator.next().getUTF8String(ordinal)

  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): Expression =
    copy(json = newChildren.head, names = newChildren.tail)
}
