package org.apache.spark.sql.execution.stoker.iceberg.scan

import java.lang.reflect.Modifier
import java.util.Collections

import scala.collection.JavaConverters._

import org.apache.hadoop.fs.Path
import org.apache.iceberg.types.Types.NestedField
import org.apache.iceberg.{BaseScanTaskGroup, FileFormat, FileScanTask, ScanTaskGroup}
import org.apache.spark.Partition
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.read.InputPartition
import org.apache.spark.sql.execution.datasources.v2.DataSourceRDDPartition
import org.apache.spark.sql.execution.stoker.SparkShim
import org.apache.spark.sql.execution.stoker.lake.Hidden
import org.apache.spark.sql.execution.stoker.runtime.Piece
import org.apache.spark.sql.types.DataType
import org.objenesis.ObjenesisHelper

/** The splits of each partition of a scan that reads `columns`. `keys` has the field ids of its delete keys. */
private final class IcebergPieces(
    val columns: Vector[NestedField],
    val types: Vector[DataType],
    val keys: Vector[Seq[Int]])
    extends (Partition => Seq[Piece])
    with Serializable {
  import IcebergPieces._

  override def apply(partition: Partition): Seq[Piece] = partition match {
    case inputs: DataSourceRDDPartition =>
      for {
        input <- SparkShim.inputsOf(inputs)
        group = Hidden.field[ScanTaskGroup[FileScanTask]](input, "taskGroup")
        task <- group.tasks.asScala
      } yield {
        val file = new IcebergFile(this, input, task)
        val alone = withGroup(input, new BaseScanTaskGroup(group.groupingKey, Collections.singleton(task)))
        Piece(
          SparkShim.fileOf(InternalRow.empty, new Path(task.file.path.toString), task.start, task.length),
          Some(Formats.indexOf(task.file.format)).filter(_ >= 0 && file.isNative),
          SparkShim.partitionOf(partition.index, alone),
          Some(file)
        )
      }
    // Spark's stand-in for a lone partition that a runtime filter has removed.
    case _ => Nil
  }
}

private object IcebergPieces {
  private val Formats = Seq(FileFormat.PARQUET, FileFormat.ORC)

  // Each release has another constructor.
  private def withGroup(input: InputPartition, group: ScanTaskGroup[FileScanTask]): InputPartition = {
    val copy = ObjenesisHelper.newInstance(input.getClass)
    for (field <- input.getClass.getDeclaredFields if !Modifier.isStatic(field.getModifiers)) {
      field.setAccessible(true)
      field.set(copy, if (field.getName == "taskGroup") group else field.get(input))
    }
    copy
  }
}
