package org.apache.spark.sql.execution.stoker.lake

import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.stoker.files.{FileSource, ListedFiles}
import org.apache.spark.sql.execution.stoker.iceberg.scan.IcebergScan
import org.apache.spark.sql.types.{StructField, StructType}

/** Iceberg plans the scan, applies the runtime filters to its files, and groups them for a join. */
final class IcebergSource(override val plan: BatchScanExec) extends FileSource {
  private val scan = PlanScansOnce.unwrapped(plan.scan)

  override def formatName: String = Iceberg.Name
  override def table: Option[String] = Hidden.optional[AnyRef](scan, "table").map(_.toString)
  override def location: Option[String] = None
  override def options: Map[String, String] = Map.empty
  override def skips: Boolean = true

  override def fileColumns: Seq[Attribute] = plan.output
  override def fileSchema: StructType = StructType(plan.output.map(column => StructField(column.name, column.dataType)))

  // Spark keeps the filter above the scan, unless whole files pass it.
  override def dataFilters: Seq[Expression] = Nil
  override def partitionFilters: Seq[Expression] = plan.runtimeFilters
  override def withFilters(partition: Seq[Expression], data: Seq[Expression]): FileSource =
    new IcebergSource(plan.copy(runtimeFilters = partition))

  override def obstacle: Option[String] =
    Iceberg.obstacleToReading(scan).orElse(Hidden.unlessMissing(new IcebergScan(plan, scan).obstacle))

  override def list(): ListedFiles = new IcebergScan(plan, scan).list()
}
