package org.apache.spark.sql.execution.stoker.gateway

import java.nio.ByteBuffer
import java.util.{ArrayList, BitSet, List => JavaList}

import org.apache.hive.service.rpc.thrift._
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.catalyst.{CatalystTypeConverters, InternalRow}
import org.apache.spark.sql.execution.stoker.SparkShim
import org.apache.spark.sql.types._

/** Turns rows into the protocol's columns, with the values that Spark's own Thrift server sends. */
private final class Cursor(schema: StructType, rows: Iterator[InternalRow]) {

  // Clients ask again when they get fewer rows than they wanted.
  private val BatchBytes = 4 << 20
  private val BytesOfSmallRow = 256

  private var offset = 0L
  private var failure: Option[Throwable] = None
  private var hasSeenEnd = false

  def isExhausted: Boolean = hasSeenEnd

  /** After a failure it fails again, for going on would leave out rows. */
  def next(maxRows: Long): TRowSet =
    try {
      failure.foreach(throw _)
      read(maxRows)
    } catch {
      case cause: Throwable =>
        failure = Some(cause)
        throw cause
    }

  private def read(maxRows: Long): TRowSet = {
    val columns = schema.fields.map(field => ColumnWriter(field.dataType))
    val batch = new TRowSet(offset, new ArrayList[TRow])
    var bytes = 0L
    while (offset - batch.getStartRowOffset < maxRows && bytes < BatchBytes && rows.hasNext) {
      val row = rows.next()
      for (index <- columns.indices) columns(index).add(row, index)
      bytes += (row match {
        case unsafe: UnsafeRow => unsafe.getSizeInBytes
        case _ => BytesOfSmallRow
      })
      offset += 1
    }
    hasSeenEnd = offset - batch.getStartRowOffset < maxRows && bytes < BatchBytes
    columns.foreach(column => batch.addToColumns(column.result))
    batch
  }
}

private final class ColumnWriter[T](
    filler: T,
    read: (InternalRow, Int) => T,
    wrap: (JavaList[T], ByteBuffer) => TColumn) {
  private val values = new ArrayList[T]
  private val nulls = new BitSet

  def add(row: InternalRow, index: Int): Unit = {
    if (row.isNullAt(index)) nulls.set(values.size)
    values.add(if (row.isNullAt(index)) filler else read(row, index))
  }

  def result: TColumn = wrap(values, ByteBuffer.wrap(nulls.toByteArray))
}

private object ColumnWriter {
  import java.{lang => boxed}

  def apply(dataType: DataType): ColumnWriter[_] = dataType match {
    case BooleanType =>
      new ColumnWriter[boxed.Boolean](
        false,
        _.getBoolean(_),
        (all, nulls) => TColumn.boolVal(new TBoolColumn(all, nulls)))
    case ByteType =>
      new ColumnWriter[boxed.Byte](0.toByte, _.getByte(_), (all, nulls) => TColumn.byteVal(new TByteColumn(all, nulls)))
    case ShortType =>
      new ColumnWriter[boxed.Short](
        0.toShort,
        _.getShort(_),
        (all, nulls) => TColumn.i16Val(new TI16Column(all, nulls)))
    case IntegerType =>
      new ColumnWriter[Integer](0, _.getInt(_), (all, nulls) => TColumn.i32Val(new TI32Column(all, nulls)))
    case LongType =>
      new ColumnWriter[boxed.Long](0L, _.getLong(_), (all, nulls) => TColumn.i64Val(new TI64Column(all, nulls)))
    // By its text, so that 0.1 does not become 0.10000000149.
    case FloatType => doubles(_.getFloat(_).toString.toDouble)
    case DoubleType => doubles(_.getDouble(_))
    case BinaryType =>
      val read = (row: InternalRow, index: Int) => ByteBuffer.wrap(row.getBinary(index))
      new ColumnWriter[ByteBuffer](
        ByteBuffer.allocate(0),
        read,
        (all, nulls) => TColumn.binaryVal(new TBinaryColumn(all, nulls)))
    case _: StringType => strings(_.getUTF8String(_).toString)
    case other =>
      val (toScala, format) = (CatalystTypeConverters.createToScalaConverter(other), SparkShim.hiveFormatter(other))
      strings((row, index) => format(toScala(row.get(index, other))))
  }

  private def doubles(read: (InternalRow, Int) => boxed.Double) =
    new ColumnWriter[boxed.Double](0.0, read, (all, nulls) => TColumn.doubleVal(new TDoubleColumn(all, nulls)))

  private def strings(read: (InternalRow, Int) => String) =
    new ColumnWriter[String]("", read, (all, nulls) => TColumn.stringVal(new TStringColumn(all, nulls)))
}
