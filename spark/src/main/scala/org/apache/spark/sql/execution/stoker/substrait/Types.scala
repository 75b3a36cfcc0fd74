package org.apache.spark.sql.execution.stoker.substrait

import com.google.protobuf.ByteString
import io.substrait.proto.{Expression => Rex, Type}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** The types that the engine has, and their values, in Substrait. */
object Types {
  private val Nullable = Type.Nullability.NULLABILITY_NULLABLE
  private val Microseconds = 6
  private val StringVariation = 1
  private val DecimalBytes = 16

  // Looked up by equality, which tells plain strings from char, varchar and collated ones.
  private val simpleTypes: Map[DataType, Type] = Map[DataType, Type.Builder => Type.Builder](
    BooleanType -> (_.setBool(Type.Boolean.newBuilder.setNullability(Nullable))),
    ByteType -> (_.setI8(Type.I8.newBuilder.setNullability(Nullable))),
    ShortType -> (_.setI16(Type.I16.newBuilder.setNullability(Nullable))),
    IntegerType -> (_.setI32(Type.I32.newBuilder.setNullability(Nullable))),
    LongType -> (_.setI64(Type.I64.newBuilder.setNullability(Nullable))),
    FloatType -> (_.setFp32(Type.FP32.newBuilder.setNullability(Nullable))),
    DoubleType -> (_.setFp64(Type.FP64.newBuilder.setNullability(Nullable))),
    StringType -> (_.setString(Type.String.newBuilder.setNullability(Nullable))),
    BinaryType -> (_.setBinary(Type.Binary.newBuilder.setNullability(Nullable))),
    DateType -> (_.setDate(Type.Date.newBuilder.setNullability(Nullable))),
    TimestampType -> (_.setPrecisionTimestampTz(
      Type.PrecisionTimestampTZ.newBuilder.setPrecision(Microseconds).setNullability(Nullable))),
    TimestampNTZType -> (_.setPrecisionTimestamp(
      Type.PrecisionTimestamp.newBuilder.setPrecision(Microseconds).setNullability(Nullable)))
  ).map { case (dataType, set) => dataType -> set(Type.newBuilder).build }

  def isSupported(dataType: DataType): Boolean = dataType match {
    case decimal: DecimalType => decimal.scale >= 0
    case _: CharType | _: VarcharType => false
    case _ => simpleTypes.contains(dataType)
  }

  def toSubstrait(dataType: DataType): Type = dataType match {
    case DecimalType.Fixed(precision, scale) =>
      val decimal = Type.Decimal.newBuilder.setPrecision(precision).setScale(scale).setNullability(Nullable)
      Type.newBuilder.setDecimal(decimal).build
    case _ => simpleTypes(dataType)
  }

  def struct(types: Seq[DataType]): Type.Struct =
    types.foldLeft(Type.Struct.newBuilder)((struct, field) => struct.addTypes(toSubstrait(field))).build

  /** `value` is in Spark's internal form. */
  def literal(value: Any, dataType: DataType): Rex = {
    val literal = Rex.Literal.newBuilder
    def timestamp(micros: Long) = Rex.Literal.PrecisionTimestamp.newBuilder.setPrecision(Microseconds).setValue(micros)
    (value, dataType) match {
      case (null, _) => literal.setNull(toSubstrait(dataType))
      case (days: Int, DateType) => literal.setDate(days)
      case (micros: Long, TimestampType) => literal.setPrecisionTimestampTz(timestamp(micros))
      case (micros: Long, TimestampNTZType) => literal.setPrecisionTimestamp(timestamp(micros))
      case (decimal: Decimal, decimalType: DecimalType) => literal.setDecimal(decimalLiteral(decimal, decimalType))
      case (boolean: Boolean, _) => literal.setBoolean(boolean)
      case (byte: Byte, _) => literal.setI8(byte)
      case (short: Short, _) => literal.setI16(short)
      case (int: Int, _) => literal.setI32(int)
      case (long: Long, _) => literal.setI64(long)
      case (float: Float, _) => literal.setFp32(float)
      case (double: Double, _) => literal.setFp64(double)
      case (bytes: Array[Byte], _) => literal.setBinary(ByteString.copyFrom(bytes))
      case (text: UTF8String, _) =>
        literal.setBinary(ByteString.copyFrom(text.getBytes)).setTypeVariationReference(StringVariation)
      case _ => throw new IllegalArgumentException(s"${value.getClass} is not a value of ${dataType.sql}")
    }
    Rex.newBuilder.setLiteral(literal).build
  }

  private def decimalLiteral(value: Decimal, dataType: DecimalType): Rex.Literal.Decimal.Builder = {
    val unscaled = value.toJavaBigDecimal.setScale(dataType.scale, java.math.RoundingMode.HALF_UP).unscaledValue
    val littleEndian = unscaled.toByteArray.reverse.padTo(DecimalBytes, (unscaled.signum >> 1).toByte)
    Rex.Literal.Decimal.newBuilder
      .setValue(ByteString.copyFrom(littleEndian))
      .setPrecision(dataType.precision)
      .setScale(dataType.scale)
  }
}
