package org.apache.spark.sql.execution.stoker.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.trees.CurrentOrigin
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/**
 * Lowers a cast of an array, a map, a struct or the null type to lambdas that cast the members.
 * `scalar` lowers the cast of one member, if that has a kernel.
 */
private final class NestedCast(cast: Cast, lower: Expression => Lowered, scalar: Cast => Option[Lowered]) {
  def lowered: Option[Lowered] = convert(cast.child, cast.dataType)

  private def convert(value: Expression, to: DataType): Option[Lowered] = (value.dataType, to) match {
    case (from, _) if Types.toSubstrait(from) == Types.toSubstrait(to) => Some(lower(value))
    case (NullType, _) =>
      lambda(NullType)(_ => Some(Lowered.Constant(Literal(null, to)))).map(call("WithValue", to, lower(value), _))
    case (from: ArrayType, array: ArrayType) if admits(array.containsNull) =>
      lambda(from.elementType)(element => convert(element.head, array.elementType))
        .map(call("ArrayTransform", to, lower(value), _))
    case (from: MapType, map: MapType) if admits(map.valueContainsNull) => convertMap(lower(value), from, map)
    case (from: StructType, struct: StructType) if admits(struct.forall(_.nullable)) =>
      lambda(from)(whole => convertFields(whole.head, struct)).map(call("WithValue", to, lower(value), _))
    case (from @ (_: ArrayType | _: MapType | _: StructType), StringType) =>
      val legacy = SQLConf.get.getConf(SQLConf.LEGACY_COMPLEX_TYPES_TO_STRING)
      convert(value, withStringMembers(from)).map(
        call("NestedToString", to, _).copy(options = Map("legacy" -> legacy.toString)))
    case (_: ArrayType | _: MapType | _: StructType, _) => None
    case _ => scalar(castOf(value, to))
  }

  // Spark does not check the keys that a cast makes.
  private def convertMap(value: Lowered, from: MapType, to: MapType): Option[Lowered] = {
    def change(name: String, map: Lowered, before: MapType, after: MapType)(body: Seq[Expression] => Option[Lowered]) =
      if (before == after) Some(map) else lambda(before.keyType, before.valueType)(body).map(call(name, after, map, _))
    val halfway = from.copy(keyType = to.keyType)
    val keysStay = from.keyType == to.keyType || to.keyType == StringType
    Some(value)
      .filter(_ => admits(keysStay))
      .flatMap(change("TransformKeys", _, from, halfway)(entry => convert(entry.head, to.keyType)))
      .flatMap(change("TransformValues", _, halfway, to)(entry => convert(entry.last, to.valueType)))
  }

  private def convertFields(struct: Expression, to: StructType): Option[Lowered] = {
    val fields = to.indices.toList.map(index => convert(GetStructField(struct, index), to(index).dataType))
    if (fields.contains(None)) None else Some(call("CreateNamedStruct", to, fields.flatten: _*))
  }

  // `try_cast` makes nulls even where the type has no room for them.
  private def admits(isSafe: Boolean): Boolean = isSafe || Shape.optionsOf(cast)("mode") != "TRY"

  private def withStringMembers(nested: DataType): DataType = nested match {
    case struct: StructType => StructType(struct.map(field => StructField(field.name, StringType)))
    case _: MapType => MapType(StringType, StringType)
    case _ => ArrayType(StringType)
  }

  // An error names the place of the whole cast in the query.
  private def castOf(member: Expression, to: DataType): Cast = CurrentOrigin.withOrigin(cast.origin) {
    val copy = cast.copy(child = member, dataType = to)
    copy.copyTagsFrom(cast)
    copy
  }

  private def lambda(types: DataType*)(body: Seq[Expression] => Option[Lowered]): Option[Lowered] = {
    val parameters = types.toList.map(NamedLambdaVariable("member", _, nullable = true))
    body(parameters).map(Lowered.Lambda(parameters, _))
  }

  private def call(name: String, result: DataType, arguments: Lowered*): Lowered.Call =
    Lowered.Call(name, arguments.toList, result, Map.empty, None, failsItself = false)
}

private[substrait] object NestedCast {
  def covers(cast: Cast): Boolean = cast.child.dataType match {
    case _: ArrayType | _: MapType | _: StructType | NullType => true
    case _ => false
  }
}
