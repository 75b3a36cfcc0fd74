package org.apache.spark.sql.execution.stoker.nodes

import io.substrait.proto.Rel
import org.apache.spark.sql.catalyst.expressions.{And, Attribute, Expression}
import org.apache.spark.sql.execution.datasources.FilePartition
import org.apache.spark.sql.execution.datasources.parquet.ParquetOptions
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.stoker.Settings
import org.apache.spark.sql.execution.stoker.runtime.{FileSplitRDD, NodeMetrics}
import org.apache.spark.sql.execution.stoker.substrait.{Lowering, Relation}
import org.apache.spark.sql.execution.{FileSourceScanExec, FilterExec, LeafExecNode, SparkPlan}
import org.apache.spark.util.SerializableConfiguration
import org.stoker.proto.Input

/**
 * A Parquet scan, with those conjuncts of the filter above it that cannot fail.
 * Spark's scan still lists, prunes, buckets and splits the files. Its filters are fields here, so that Spark's rules
 * find the subqueries in them.
 */
case class StokerScanExec(
    template: FileSourceScanExec,
    partitionFilters: Seq[Expression],
    dataFilters: Seq[Expression],
    conjuncts: Seq[Expression])
    extends StokerOperator
    with LeafExecNode {

  private val scan =
    if ((partitionFilters eq template.partitionFilters) && (dataFilters eq template.dataFilters)) template
    else template.copy(partitionFilters = partitionFilters, dataFilters = dataFilters)

  override def nodeName: String = s"StokerScan parquet ${scan.tableIdentifier.fold("")(_.unquotedString)}".trim

  override protected def sparkEquivalent: SparkPlan =
    conjuncts.reduceOption(And).fold[SparkPlan](scan)(FilterExec(_, scan))

  override protected def details: Seq[Any] = Seq(
    output,
    Some(conjuncts.mkString("Filters: [", ", ", "]")).filter(_ => conjuncts.nonEmpty),
    Some(partitionFilters.mkString("PartitionFilters: [", ", ", "]")).filter(_ => partitionFilters.nonEmpty),
    Option(scan.relation).flatMap(_.location.rootPaths.headOption).map(path => s"Location: ${path.getName}")
  )

  override protected def metricKeys: Seq[String] = {
    import NodeMetrics._
    Seq(Rows, Time, PeakMemory, Bytes, HostRows, SkippedRowGroups)
  }

  override lazy val metrics: Map[String, SQLMetric] =
    scan.metrics - "scanTime" ++ NodeMetrics.create(sparkContext, metricKeys)

  override protected def write(builder: PipelineBuilder): Relation = {
    val fileColumns: Seq[Attribute] = scan.output.take(scan.requiredSchema.size)
    val options = new ParquetOptions(scan.relation.options, conf)
    val files = Input.ParquetFiles.newBuilder
      .setFileColumns(fileColumns.size)
      .setCaseSensitive(conf.caseSensitiveAnalysis)
      .setDatetimesAreProleptic(options.datetimeRebaseModeInRead.toString == "CORRECTED")
      .setInt96IsProleptic(options.int96RebaseModeInRead.toString == "CORRECTED")
    val named = fileColumns.zip(scan.requiredSchema).map { case (column, field) =>
      column.withName(field.name).withDataType(field.dataType)
    }
    val read = builder.read(builder.parent(splits()).setParquet(files), named ++ scan.output.drop(fileColumns.size))

    val fields = Relation(Rel.getDefaultInstance, scan.output)
    val lowering = new Lowering(Settings.disabled(conf))
    val refutable = dataFilters.filter { filter =>
      conf.parquetFilterPushDown && filter.references.forall(column => fileColumns.exists(_.exprId == column.exprId)) &&
      !lowering.canFail(filter)
    }
    read.setFilter(builder.conjunction(conjuncts, fields)).setBestEffortFilter(builder.conjunction(refutable, fields))
    Relation(Rel.newBuilder.setRead(read).build, output)
  }

  private def splits(): FileSplitRDD = {
    val sparkScan = scan.inputRDD
    val allLocal =
      sparkScan.partitions.forall(_.asInstanceOf[FilePartition].files.forall(_.urlEncodedPath.startsWith("file:")))
    val hadoopConf = if (allLocal) None else Some(session.sessionState.newHadoopConfWithOptions(scan.relation.options))
    val (fileTypes, partitionTypes) = scan.output.map(_.dataType).toArray.splitAt(scan.requiredSchema.size)
    new FileSplitRDD(
      sparkScan,
      fileTypes,
      partitionTypes,
      hadoopConf.map(new SerializableConfiguration(_)).map(sparkContext.broadcast(_)))
  }
}
