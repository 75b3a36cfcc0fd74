package org.apache.spark.sql.execution.stoker.gateway

import java.sql.Types

import scala.collection.JavaConverters._

import org.apache.hive.service.rpc.thrift.TTypeId._
import org.apache.hive.service.rpc.thrift._
import org.apache.spark.sql.types._

/** How the protocol and JDBC know one of Spark's types. */
private final case class HiveType(id: TTypeId, jdbc: Int, precision: Option[Int] = None, scale: Option[Int] = None) {
  def name: String = TCLIServiceConstants.TYPE_NAMES.get(id)
  def isNumber: Boolean =
    Seq(Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT, Types.FLOAT, Types.DOUBLE, Types.DECIMAL).contains(
      jdbc)
}

private object HiveType {
  val Examples: Seq[DataType] = Seq(
    NullType,
    BooleanType,
    ByteType,
    ShortType,
    IntegerType,
    LongType,
    FloatType,
    DoubleType,
    DecimalType(38, 38),
    StringType,
    CharType(255),
    VarcharType(65535),
    BinaryType,
    DateType,
    TimestampType,
    ArrayType(NullType),
    MapType(NullType, NullType),
    new StructType,
    YearMonthIntervalType(),
    DayTimeIntervalType()
  )

  def of(dataType: DataType): HiveType = dataType match {
    case NullType => HiveType(NULL_TYPE, Types.NULL)
    case BooleanType => HiveType(BOOLEAN_TYPE, Types.BOOLEAN)
    case ByteType => HiveType(TINYINT_TYPE, Types.TINYINT, Some(3), Some(0))
    case ShortType => HiveType(SMALLINT_TYPE, Types.SMALLINT, Some(5), Some(0))
    case IntegerType => HiveType(INT_TYPE, Types.INTEGER, Some(10), Some(0))
    case LongType => HiveType(BIGINT_TYPE, Types.BIGINT, Some(19), Some(0))
    case FloatType => HiveType(FLOAT_TYPE, Types.FLOAT, Some(7), Some(7))
    case DoubleType => HiveType(DOUBLE_TYPE, Types.DOUBLE, Some(15), Some(15))
    case decimal: DecimalType => HiveType(DECIMAL_TYPE, Types.DECIMAL, Some(decimal.precision), Some(decimal.scale))
    case text: CharType => HiveType(CHAR_TYPE, Types.CHAR, Some(text.length))
    case text: VarcharType => HiveType(VARCHAR_TYPE, Types.VARCHAR, Some(text.length))
    case BinaryType => HiveType(BINARY_TYPE, Types.BINARY, Some(Int.MaxValue))
    case DateType => HiveType(DATE_TYPE, Types.DATE, Some(10))
    case time if time.typeName.startsWith("timestamp") => HiveType(TIMESTAMP_TYPE, Types.TIMESTAMP, Some(29), Some(9))
    case _: YearMonthIntervalType => HiveType(INTERVAL_YEAR_MONTH_TYPE, Types.OTHER)
    case _: DayTimeIntervalType => HiveType(INTERVAL_DAY_TIME_TYPE, Types.OTHER)
    case _: ArrayType => HiveType(ARRAY_TYPE, Types.ARRAY)
    case _: MapType => HiveType(MAP_TYPE, Types.JAVA_OBJECT)
    case _: StructType => HiveType(STRUCT_TYPE, Types.STRUCT)
    case _ => HiveType(STRING_TYPE, Types.VARCHAR, Some(Int.MaxValue))
  }

  def describe(schema: StructType): TTableSchema = new TTableSchema(schema.zipWithIndex.map { case (field, index) =>
    val known = of(field.dataType)
    val qualifiers = known.id match {
      case DECIMAL_TYPE =>
        Map(TCLIServiceConstants.PRECISION -> known.precision, TCLIServiceConstants.SCALE -> known.scale)
      case CHAR_TYPE | VARCHAR_TYPE => Map(TCLIServiceConstants.CHARACTER_MAXIMUM_LENGTH -> known.precision)
      case _ => Map.empty[String, Option[Int]]
    }
    val entry = new TPrimitiveTypeEntry(known.id)
    if (qualifiers.nonEmpty) {
      entry.setTypeQualifiers(new TTypeQualifiers(qualifiers.map { case (key, value) =>
        key -> TTypeQualifierValue.i32Value(value.get)
      }.asJava))
    }
    new TColumnDesc(field.name, new TTypeDesc(List(TTypeEntry.primitiveEntry(entry)).asJava), index + 1)
  }.asJava)
}
