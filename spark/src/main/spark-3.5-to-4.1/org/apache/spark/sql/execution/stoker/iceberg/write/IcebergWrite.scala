package org.apache.spark.sql.execution.stoker.iceberg.write

import java.util.{Map => JavaMap}

import scala.collection.JavaConverters._

import org.apache.iceberg.spark.SparkSchemaUtil
import org.apache.iceberg.types.Type.TypeID
import org.apache.iceberg.{FileFormat, Schema, Table}
import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.ProjectingInternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.{RowDeltaUtils, WriteDeltaProjections}
import org.apache.spark.sql.connector.write.{PhysicalWriteInfoImpl, RequiresDistributionAndOrdering, Write}
import org.apache.spark.sql.execution.stoker.iceberg.scan.Features
import org.apache.spark.sql.execution.stoker.lake.{Hidden, Iceberg}
import org.apache.spark.sql.execution.stoker.nodes.{TableWrite, WrittenColumns}
import org.apache.spark.sql.execution.stoker.runtime.TableSink
import org.apache.spark.sql.execution.stoker.substrait.{Shape, Types}
import org.apache.spark.sql.types.{DataType, DoubleType, StructType}
import org.stoker.proto.WriteFiles

/** One of Iceberg's writes, on the driver. `projections` are Spark's, and say which of the query's columns are what. */
final class IcebergWrite(write: Write, projections: Option[Any]) extends TableWrite {
  private val delta = projections.collect { case known: WriteDeltaProjections => known }

  // A write of deltas keeps these apart.
  private lazy val settings = if (delta.isEmpty) write else Hidden.field[AnyRef](write, "context")
  private lazy val table = Hidden.field[Table](write, "table")
  private lazy val schema = Hidden.field[Schema](settings, "writeSchema", "dataSchema")
  private lazy val spec = Hidden.optional[Int](write, "outputSpecId").fold(table.spec)(table.specs.get(_))
  private lazy val files = new DataFileFormat(
    Hidden.field[FileFormat](settings, "format", "dataFileFormat"),
    schema,
    (table.properties.asScala ++ Hidden.field[JavaMap[String, String]](write, "writeProperties").asScala).toMap,
    Hidden.field[Long](settings, "targetFileSize", "targetDataFileSize")
  )
  private val operation = Hidden.field[String](settings, "queryId")
  private val fansOut = Hidden.field[Boolean](settings, "useFanoutWriter")

  override def formatName: String = Iceberg.Name
  override def target: String = table.name
  override def describe(): WriteFiles.Builder = files.describe()

  def obstacle(input: Seq[Attribute]): Option[String] = {
    def when(holds: Boolean, reason: String) = if (holds) Some(reason) else None
    def unwritable = Features.unknownTypeIn(schema.asStruct).orElse {
      Features.leavesOf(schema.asStruct).find(_.typeId == TypeID.FIXED)
    }
    def dataTypes = dataIn(input).foldLeft(new StructType)((struct, column) => struct.add("", column.dataType))
    Features
      .obstacle(table)
      .orElse(when(delta.exists(_.rowProjection.isEmpty), "it writes only delete files, which Iceberg does"))
      .orElse(when(table.properties.containsKey("encryption.key-id"), "the table is encrypted"))
      .orElse(files.obstacle)
      .orElse(unwritable.map(dataType => s"only Iceberg can write $dataType"))
      .orElse(when(!input.forall(column => Types.isSupported(column.dataType)), "Stoker lacks the type of a column"))
      .orElse(when(
        !DataType.equalsStructurally(dataTypes, SparkSchemaUtil.convert(schema), ignoreNullability = true),
        "its columns have other types than the table's"))
      .orElse(new PartitionKeys(spec, schema, dataIn(input)).obstacle)
  }

  override def columnsOf(input: Seq[Attribute]): WrittenColumns = {
    val data = dataIn(input)
    val passed = delta.toList.flatMap { known =>
      val isDelete = EqualTo(input.head, Literal(RowDeltaUtils.DELETE_OPERATION))
      isDelete +: (known.rowIdProjection +: known.metadataProjection.toList).flatMap(_.colOrdinals).map(input)
    }
    val isOrdered = write.asInstanceOf[RequiresDistributionAndOrdering].requiredOrdering.nonEmpty
    val measured =
      DataFileMetrics.realsIn(schema).map(field => Cast(Fields.valueOf(field.fieldId, schema, data), DoubleType))
    WrittenColumns(data, measured, new PartitionKeys(spec, schema, data).expressions, passed, isOrdered && !fansOut)
  }

  override def sinks(partitions: Int, keyTypes: List[DataType]): TaskContext => TableSink = {
    val factory = write.toBatch.createBatchWriterFactory(PhysicalWriteInfoImpl(partitions))
    val deletes = delta.map(known => DeleteColumns(known.rowIdProjection.schema, known.metadataProjection.get.schema))
    new IcebergSinks(factory, schema, spec.specId, keyTypes, files.format, operation, deletes)
  }

  /** In Spark 4, a row's lineage comes with its metadata. */
  private def dataIn(input: Seq[Attribute]): Seq[Attribute] = {
    def part(name: String): Option[Seq[(String, Attribute)]] =
      projections
        .flatMap(Shape.fieldsOf(_).get(name))
        .collect {
          case projection: ProjectingInternalRow => projection
          case Some(projection: ProjectingInternalRow) => projection
        }
        .map(projection => projection.schema.map(_.name).zip(projection.colOrdinals.map(input)))
    val row = part("rowProjection").fold(input)(_.map(_._2))
    val metadata = part("metadataProjection").toList.flatten.toMap
    row ++ schema.columns.asScala.drop(row.size).flatMap(column => metadata.get(column.name))
  }
}
