package org.apache.spark.sql.execution.stoker.files

import org.apache.hadoop.conf.Configuration
import org.apache.orc.OrcConf
import org.apache.spark.SPARK_VERSION
import org.apache.spark.sql.execution.datasources.parquet.{ParquetOptions, ParquetUtils}
import org.apache.spark.sql.execution.stoker.substrait.Types
import org.apache.spark.sql.execution.stoker.{SparkRelease, SparkShim}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType
import org.stoker.proto.{Format, OrcFormat, ParquetFormat, RebaseMode}

/** The columns of a table, those of them that a scan reads, and what the user has set. */
private final case class FormatRequest(
    table: StructType,
    wanted: StructType,
    options: Map[String, String],
    conf: SQLConf) {

  /** Spark keeps the rows before the damage in a corrupt file, and only its own reader knows which those are. */
  def format: Format.Builder = Format.newBuilder.setVerifies(SparkShim.ignoresCorruptFiles(options))
}

private[files] object ColumnarFormats {
  private val RowIndexColumn = "_tmp_metadata_row_index"
  private val NullIfFieldsAreMissing = "spark.sql.legacy.parquet.returnNullStructIfAllFieldsMissing"

  def parquet(request: FormatRequest): NativeFormat = {
    import request.{conf, wanted}
    val options = new ParquetOptions(request.options, conf)
    val isSpark3 = SPARK_VERSION.startsWith("3.")
    val format = ParquetFormat.newBuilder
      .setDatetimes(RebaseMode.valueOf(options.datetimeRebaseModeInRead.toString))
      .setInt96(RebaseMode.valueOf(options.int96RebaseModeInRead.toString))
      .setWidens(!isSpark3)
      .setStructOfMissingFieldsIsNull(!SparkRelease.isFrom41 || conf.getConfString(NullIfFieldsAreMissing).toBoolean)
      .setIgnoresMissingFieldIds(conf.ignoreMissingParquetFieldId)
    if (conf.isParquetINT96TimestampConversion) format.setInt96Zone(conf.sessionLocalTimeZone)
    for ((field, name) <- Types.fieldsIn(wanted).zipWithIndex
      if conf.parquetFieldIdReadEnabled && ParquetUtils.hasFieldId(field)) {
      format.addFieldIds(ParquetFormat.FieldId.newBuilder.setName(name).setId(ParquetUtils.getFieldId(field)))
    }
    wanted.getFieldIndex(RowIndexColumn).foreach(format.setRowIndexColumn)
    NativeFormat(request.format.setParquet(format).build)
  }

  def orc(request: FormatRequest, hadoopConf: Configuration, readsAsHive: Boolean = false): NativeFormat = {
    val format = OrcFormat.newBuilder
      .setTableColumns(request.table.size)
      .setByPosition(OrcConf.FORCE_POSITIONAL_EVOLUTION.getBoolean(hadoopConf))
      .setReadsAsHive(readsAsHive)
    request.wanted.foreach(field =>
      format.addPositions(request.table.fieldNames.indexWhere(request.conf.resolver(_, field.name))))
    NativeFormat(request.format.setOrc(format).build)
  }
}
