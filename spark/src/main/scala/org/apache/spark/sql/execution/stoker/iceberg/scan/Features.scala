package org.apache.spark.sql.execution.stoker.iceberg.scan

import java.math.{BigDecimal => JavaDecimal}
import java.nio.ByteBuffer

import scala.collection.JavaConverters._

import org.apache.iceberg.types.Type.TypeID
import org.apache.iceberg.types.{Type, Types}
import org.apache.iceberg.util.ByteBuffers
import org.apache.iceberg.{BaseMetadataTable, HasTableOperations, StructLike, Table}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Which of Iceberg's tables and types the engine knows, and their values in Spark. */
private[iceberg] object Features {
  private val LatestVersion = 3

  private val PlainTypes = {
    import TypeID._
    Set(BOOLEAN, INTEGER, LONG, FLOAT, DOUBLE, DECIMAL, DATE, TIMESTAMP, STRING, BINARY, FIXED)
  }

  def obstacle(table: Table): Option[String] = table match {
    case _: BaseMetadataTable => Some("it is a table of Iceberg's metadata")
    case stored: HasTableOperations =>
      Some(stored.operations.current.formatVersion)
        .filter(_ > LatestVersion)
        .map(version => s"only Iceberg knows version $version of its format")
    case _ => Some(s"only Iceberg knows a ${table.getClass.getSimpleName}")
  }

  def leavesOf(dataType: Type): Seq[Type] =
    if (dataType.isNestedType) dataType.asNestedType.fields.asScala.toList.flatMap(field => leavesOf(field.`type`))
    else Seq(dataType)

  def unknownTypeIn(dataType: Type): Option[Type] = leavesOf(dataType).find(leaf => !PlainTypes(leaf.typeId))

  /** Of all the structs within a type, depth first, which is the order of the names in a plan. */
  def fieldsIn(dataType: Type): Seq[Types.NestedField] =
    if (!dataType.isNestedType) Nil
    else
      dataType.asNestedType.fields.asScala.toList.flatMap { field =>
        Seq(field).filter(_ => dataType.isStructType) ++ fieldsIn(field.`type`)
      }

  /** A value may be of a type that its column has had before or since. */
  def toSpark(value: Any, dataType: DataType): Any = (value, dataType) match {
    case (null, _) => null
    case (decimal: JavaDecimal, _) => Decimal(decimal)
    case (number: Number, IntegerType) => number.intValue
    case (number: Number, LongType) => number.longValue
    case (number: Number, FloatType) => number.floatValue
    case (number: Number, DoubleType) => number.doubleValue
    case (bytes: ByteBuffer, _) => ByteBuffers.toByteArray(bytes)
    case (struct: StructLike, fields: StructType) =>
      InternalRow.fromSeq(
        fields.indices.map(index => toSpark(struct.get(index, classOf[AnyRef]), fields(index).dataType)))
    case (_, StringType) => UTF8String.fromString(value.toString)
    case _ => value
  }
}
