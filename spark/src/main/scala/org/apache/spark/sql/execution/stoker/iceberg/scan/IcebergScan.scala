package org.apache.spark.sql.execution.stoker.iceberg.scan

import java.util.{List => JavaList}

import scala.collection.JavaConverters._

import org.apache.iceberg._
import org.apache.iceberg.mapping.NameMappingParser
import org.apache.iceberg.spark.SparkSchemaUtil
import org.apache.iceberg.types.Types.NestedField
import org.apache.spark.sql.connector.read.Scan
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.stoker.files.{ListedFiles, NativeFormat, TableDeletes}
import org.apache.spark.sql.execution.stoker.lake.{Hidden, Iceberg}
import org.apache.spark.sql.types.{DataType, StructType}
import org.stoker.proto.{Format, OrcFormat, ParquetFormat, TableField}

/** One of Iceberg's scans, on the driver. */
final class IcebergScan(node: BatchScanExec, scan: Scan) {
  import IcebergScan._

  private def table = Hidden.field[Table](scan, "table")
  private def projection = Hidden.field[Schema](scan, "projection", "expectedSchema")
  private def columns = projection.columns.asScala.toVector

  def obstacle: Option[String] = {
    val kind = scan.getClass.getName.stripPrefix(Iceberg.Sources)
    if (!Kinds(kind)) Some(s"only Iceberg can run a $kind")
    else
      Features.obstacle(table).orElse(columns.flatMap(obstacleIn).headOption).orElse {
        if (node.outputOrdering.nonEmpty) Some("it has to give its rows in order")
        else Some("its columns are not those of its table").filter(_ => !isOutput(projection))
      }
  }

  def list(): ListedFiles = {
    // This applies the runtime filters.
    val sparkScan = node.inputRDD
    val groups = Hidden.call[JavaList[ScanTaskGroup[FileScanTask]]](scan, "taskGroups").asScala.iterator
    val keys = groups.flatMap(_.tasks.asScala).flatMap(_.deletes.asScala).flatMap(IcebergDeletes.keyOf).toSet.toVector
    val known = keys.filter(_.forall(keyColumn(_).nonEmpty))
    val hidden = known.flatten.distinct.filterNot(id => columns.exists(_.fieldId == id)).flatMap(keyColumn)
    val read = columns ++ hidden
    val types = read.map(column => SparkSchemaUtil.convert(column.`type`))
    val hiddenTypes = hidden.zip(types.drop(columns.size))
    val deletes = TableDeletes(
      hiddenTypes.foldLeft(new StructType) { case (struct, (column, dataType)) => struct.add(column.name, dataType) },
      known.map(_.map(id => read.indexWhere(_.fieldId == id)))
    )
    val pieces = new IcebergPieces(read, types, known)
    ListedFiles(sparkScan, pieces, formatsOf(read), needsNoHadoopConf = true, Some(deletes))
  }

  private def isOutput(schema: Schema) = {
    val converted = SparkSchemaUtil.convert(schema)
    converted.map(_.name) == node.output.map(_.name) &&
    DataType.equalsStructurally(converted, node.schema, ignoreNullability = true)
  }

  private def obstacleIn(column: NestedField): Option[String] = {
    def isWholePartition = Features.fieldsIn(column.`type`).size == Partitioning.partitionType(table).fields.size
    Features.unknownTypeIn(column.`type`).map(unknown => s"only Iceberg can read $unknown").orElse {
      if (!IcebergFile.knows(column.fieldId)) Some(s"only Iceberg knows ${column.name}")
      else if (column.fieldId == MetadataColumns.PARTITION_COLUMN_ID)
        Some(s"it reads a part of ${column.name}").filter(_ => !isWholePartition)
      else
        Features
          .fieldsIn(column.`type`)
          .find(IcebergFile.defaultOf(_) != null)
          .map(field => s"the nested field ${field.name} has a default")
    }
  }

  /** None for a field within another, or of a type that only Iceberg can read. */
  private def keyColumn(id: Int): Option[NestedField] =
    (Iterator(projection, table.schema) ++ table.schemas.values.asScala.toSeq.sortBy(-_.schemaId))
      .flatMap(schema => Option(schema.asStruct.field(id)))
      .find(_ => true)
      .filter(column => column.`type`.isPrimitiveType && Features.unknownTypeIn(column.`type`).isEmpty)

  /** In the order of `IcebergPieces.Formats`. */
  private def formatsOf(read: Seq[NestedField]): Seq[NativeFormat] = {
    val mapping = Option(table.properties.get(TableProperties.DEFAULT_NAME_MAPPING)).map(NameMappingParser.fromJson)
    val fields = read.flatMap(column => column +: Features.fieldsIn(column.`type`)).map { field =>
      val names = mapping.flatMap(known => Option(known.find(field.fieldId))).map(_.names)
      names.foldLeft(TableField.newBuilder.setId(field.fieldId))(_.addAllNames(_)).build
    }
    def format = Format.newBuilder.addAllTableFields(fields.asJava)
    Seq(format.setParquet(ParquetFormat.newBuilder.setWidens(true)), format.setOrc(OrcFormat.getDefaultInstance))
      .map(message => NativeFormat(message.build))
  }
}

private object IcebergScan {
  private val Kinds =
    Set("SparkBatchQueryScan", "SparkCopyOnWriteScan", "SparkIncrementalAppendScan", "SparkStagedScan")
}
