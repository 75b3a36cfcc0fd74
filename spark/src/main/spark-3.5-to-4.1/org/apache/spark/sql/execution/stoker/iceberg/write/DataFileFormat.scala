package org.apache.spark.sql.execution.stoker.iceberg.write

import java.io.ByteArrayOutputStream
import java.util.{Collections, Locale}

import scala.collection.JavaConverters._

import com.google.protobuf.ByteString
import org.apache.hadoop.conf.Configuration
import org.apache.iceberg.TableProperties._
import org.apache.iceberg.avro.AvroSchemaUtil
import org.apache.iceberg.orc.ORCSchemaUtil
import org.apache.iceberg.parquet.ParquetSchemaUtil
import org.apache.iceberg.shaded.org.apache.orc.{OrcProto, OrcUtils}
import org.apache.iceberg.shaded.org.apache.parquet.format.converter.ParquetMetadataConverter
import org.apache.iceberg.shaded.org.apache.parquet.format.{Util => Thrift}
import org.apache.iceberg.shaded.org.apache.parquet.hadoop.metadata.{BlockMetaData, FileMetaData, ParquetMetadata}
import org.apache.iceberg.{FileFormat, Schema, SchemaParser}
import org.apache.spark.sql.execution.stoker.files.WriteFormats
import org.apache.spark.sql.execution.stoker.iceberg.scan.Features
import org.stoker.proto.WriteFiles

/** How the engine writes a table's data files. Iceberg's own classes make their schema, with the field ids. */
private final class DataFileFormat(
    val format: FileFormat,
    schema: Schema,
    properties: Map[String, String],
    fileBytes: Long) {
  import DataFileFormat._

  private val name = format.name.toLowerCase(Locale.ROOT)
  private val prefix = s"write.$name."
  private val codec = properties.getOrElse(s"${prefix}compression-codec", "").toLowerCase(Locale.ROOT)

  def obstacle: Option[String] =
    if (!Codecs.contains(format)) Some(s"Stoker does not write $name files")
    else if (!Codecs(format).contains(codec)) Some(s"Stoker does not compress with $codec")
    else if (Features.leavesOf(schema.asStruct).isEmpty) Some("it has no columns to write")
    else
      properties.keys
        .find(key => key.startsWith(prefix) && !key.stripPrefix(prefix).matches(KnownProperties))
        .map(key => s"$key is set")

  def describe(): WriteFiles.Builder = (if (format == FileFormat.PARQUET) parquet else orc)
    .setCompression(Codecs(format)(codec))
    .setCompressionLevel(number(s"${prefix}compression-level", WriteFormats.DefaultZstdLevel).toInt)
    .setTable(WriteFiles.Table.newBuilder.setMaxFileBytes(fileBytes))

  private def number(key: String, default: Long): Long = properties.get(key).fold(default)(_.toLong)

  private def parquet: WriteFiles.Builder = {
    val keys = Collections.singletonMap("iceberg.schema", SchemaParser.toJson(schema))
    val file = new FileMetaData(ParquetSchemaUtil.convert(schema, "table"), keys, WriteFormats.CreatedBy)
    val metadata = new ParquetMetadata(file, Collections.emptyList[BlockMetaData])
    val footer = new ByteArrayOutputStream
    Thrift.writeFileMetaData(new ParquetMetadataConverter().toParquetMetadata(1, metadata), footer)
    val hasDictionaries = !properties.get("parquet.enable.dictionary").exists(_.equalsIgnoreCase("false"))
    val options = WriteFiles.Parquet.newBuilder
      .addAllNames(
        Features.fieldsIn(schema.asStruct).map(field => AvroSchemaUtil.makeCompatibleName(field.name)).asJava)
      .setPageRows(number(PARQUET_PAGE_ROW_LIMIT, PARQUET_PAGE_ROW_LIMIT_DEFAULT).toInt.max(1))
      .setPageBytes(number(PARQUET_PAGE_SIZE_BYTES, PARQUET_PAGE_SIZE_BYTES_DEFAULT))
      .setDictionaryBytes(if (hasDictionaries) number(PARQUET_DICT_SIZE_BYTES, PARQUET_DICT_SIZE_BYTES_DEFAULT) else 0)
    WriteFiles.newBuilder
      .setParquet(options)
      .setFooter(ByteString.copyFrom(footer.toByteArray))
      .setGroupBytes(number(PARQUET_ROW_GROUP_SIZE_BYTES, PARQUET_ROW_GROUP_SIZE_BYTES_DEFAULT))
  }

  private def orc: WriteFiles.Builder = {
    val types = OrcUtils.getOrcTypes(ORCSchemaUtil.convert(schema))
    val footer = OrcProto.Footer.newBuilder.addAllTypes(types).setSoftwareVersion("Stoker")
    WriteFiles.newBuilder
      .setOrc(WriteFormats.orcOptions(new Configuration(false)))
      .setFooter(ByteString.copyFrom(footer.build.toByteArray))
      .setGroupBytes(number(ORC_STRIPE_SIZE_BYTES, ORC_STRIPE_SIZE_BYTES_DEFAULT))
  }
}

private object DataFileFormat {

  // By their numbers in the format.
  private val Codecs = Map(
    FileFormat.PARQUET -> Map("uncompressed" -> 0, "snappy" -> 1, "gzip" -> 2, "lz4" -> 5, "zstd" -> 6, "lz4_raw" -> 7),
    FileFormat.ORC -> Map("none" -> 0, "zlib" -> 1, "snappy" -> 2, "lz4" -> 4, "zstd" -> 5)
  )

  // The engine follows them, or they only tune Iceberg's own writer.
  private val KnownProperties = "compression-.*|(block|dict|page|row-group|stripe)-size-bytes|page-row-limit|" +
    "row-group-check-.*|shred-variants|variant-.*|vectorized\\.batch-size"
}
