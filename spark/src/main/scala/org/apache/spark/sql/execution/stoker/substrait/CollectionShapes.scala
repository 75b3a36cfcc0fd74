package org.apache.spark.sql.execution.stoker.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.internal.SQLConf

/** The functions of arrays, maps and structs. Operands are listed in the order in which Spark evaluates them. */
object CollectionShapes extends Shapes {
  override def shapes: PartialFunction[Expression, Option[Shape]] = {
    case struct: CreateNamedStruct => Some(Shape(struct.nodeName, struct.valExprs, Map.empty))
    case map: CreateMap => Some(Shape(map.nodeName, map.keys ++ map.values, duplicateKeyPolicy))
    case map @ (_: MapConcat | _: MapFromArrays | _: MapFromEntries) =>
      Some(Shape(map.nodeName, map.children, duplicateKeyPolicy))
    case element: ElementAt =>
      Some(Shape.standard(element).copy(operands = element.children ++ element.defaultValueOutOfBound))
    case join: ArrayJoin if mayBeNullByMistake(join) => None
    case join: ArrayJoin =>
      Some(Shape(join.nodeName, join.nullReplacement.toList ++ Seq(join.array, join.delimiter), Map.empty))
    case sort: ArraySort =>
      KeyOrder.of(sort.function).map { order =>
        Shape("ArraySort", Seq(sort.argument), Map.empty)
          .withOptions("path" -> order.path.mkString(" "), "descending" -> order.isDescending, "nulls" -> order.nulls)
      }
  }

  def duplicateKeyPolicy: Map[String, String] =
    Map("duplicates" -> String.valueOf(SQLConf.get.getConf(SQLConf.MAP_KEY_DEDUP_POLICY)))

  // Spark's generated code gives null for every row if only the replacement is nullable.
  private def mayBeNullByMistake(join: ArrayJoin): Boolean =
    join.nullReplacement.exists(_.nullable) && !join.array.nullable && !join.delimiter.nullable
}
