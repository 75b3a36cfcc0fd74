package org.apache.spark.sql.execution.stoker.iceberg.write

import java.io.ByteArrayInputStream
import java.lang.{Long => JavaLong}
import java.nio.{ByteBuffer, ByteOrder}
import java.util.stream.Stream
import java.util.{HashMap => JavaMap, List => JavaList}

import scala.collection.JavaConverters._

import org.apache.iceberg._
import org.apache.iceberg.io.InputFile
import org.apache.iceberg.orc.OrcMetrics
import org.apache.iceberg.parquet.ParquetUtil
import org.apache.iceberg.shaded.org.apache.parquet.format.converter.ParquetMetadataConverter
import org.apache.iceberg.shaded.org.apache.parquet.format.{Util => Thrift}
import org.apache.iceberg.types.Conversions
import org.apache.iceberg.types.Type.TypeID
import org.apache.iceberg.types.Types.{NestedField, StructType}

/**
 * What a manifest says of a file. Iceberg's library works it out from the footer, but for what that lacks: the NaNs and
 * the exact bounds of floating-point columns, which the engine has measured.
 */
private final class DataFileMetrics(schema: Schema, config: MetricsConfig) {
  import DataFileMetrics._

  /** With the offsets at which the file can be split. */
  def ofParquet(footerBytes: ByteArrayInputStream, measures: Array[Byte]): (Metrics, JavaList[JavaLong]) = {
    val footer = new ParquetMetadataConverter().fromParquetMetadata(Thrift.readFileMetaData(footerBytes))
    // A row group states no bounds that are very long, and those of the others do not hold for the file.
    val unbounded = for {
      group <- footer.getBlocks.asScala.toList
      chunk <- group.getColumns.asScala
      if !chunk.getStatistics.hasNonNullValue && chunk.getStatistics.getNumNulls < chunk.getValueCount
    } yield footer.getFileMetaData.getSchema.getType(chunk.getPath.toArray: _*).getId.intValue
    val stated = ParquetUtil.footerMetrics(footer, Stream.empty[FieldMetrics[_]], config)
    (completed(stated, unbounded, measures), ParquetUtil.getSplitOffsets(footer))
  }

  def ofOrc(file: InputFile, measures: Array[Byte]): Metrics =
    completed(OrcMetrics.fromInputFile(file, config), Nil, measures)

  private def completed(stated: Metrics, unbounded: Seq[Int], measures: Array[Byte]): Metrics = {
    val lower = new JavaMap[Integer, ByteBuffer](stated.lowerBounds)
    val upper = new JavaMap[Integer, ByteBuffer](stated.upperBounds)
    val nans = new JavaMap[Integer, JavaLong]
    val reals = realsIn(schema)
    for (id <- unbounded ++ reals.map(_.fieldId); bounds <- Seq(lower, upper)) bounds.remove(id)
    val values = ByteBuffer.wrap(measures).order(ByteOrder.LITTLE_ENDIAN)
    for (field <- reals) {
      val (count, min, max) = (values.getLong, values.getDouble, values.getDouble)
      val mode = MetricsUtil.metricsMode(schema, config, field.fieldId)
      if (mode != MetricsModes.None.get) nans.put(field.fieldId, count)
      if (mode != MetricsModes.None.get && mode != MetricsModes.Counts.get && !min.isNaN) {
        lower.put(field.fieldId, boundOf(field, min))
        upper.put(field.fieldId, boundOf(field, max))
      }
    }
    new Metrics(stated.recordCount, stated.columnSizes, stated.valueCounts, stated.nullValueCounts, nans, lower, upper)
  }
}

private object DataFileMetrics {

  /** The floating-point fields that have metrics, which are those in no list or map. */
  def realsIn(schema: Schema): Seq[NestedField] = {
    def within(struct: StructType): Seq[NestedField] = struct.fields.asScala.toList.flatMap { field =>
      field.`type`.typeId match {
        case TypeID.STRUCT => within(field.`type`.asStructType)
        case TypeID.FLOAT | TypeID.DOUBLE => Seq(field)
        case _ => Nil
      }
    }
    within(schema.asStruct)
  }

  private def boundOf(field: NestedField, value: Double) = Conversions.toByteBuffer(
    field.`type`,
    if (field.`type`.typeId == TypeID.FLOAT) Float.box(value.toFloat) else Double.box(value))
}
