package org.apache.spark.sql.execution.stoker.iceberg.scan

import java.util.Collections
import java.util.function.{LongConsumer, Supplier}

import scala.collection.JavaConverters._
import scala.collection.mutable
import scala.util.Try

import org.apache.iceberg.data.BaseDeleteLoader
import org.apache.iceberg.deletes.PositionDeleteIndex
import org.apache.iceberg.io.FileIO
import org.apache.iceberg.{DeleteFile, FileContent, FileScanTask, Schema}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.execution.stoker.Delegation
import org.apache.spark.sql.execution.stoker.runtime.RowWriter

/** The delete files of one task. Iceberg's library decodes them, and the engine applies them. */
private final class IcebergDeletes(
    scan: IcebergPieces,
    task: FileScanTask,
    tableName: => String,
    io: => FileIO,
    mayCache: Boolean) {
  import IcebergDeletes._

  private val (byKey, byPosition) = task.deletes.asScala.toList.partition(keyOf(_).nonEmpty)

  def areNative: Boolean =
    (byKey ++ byPosition).forall(_.keyMetadata == null) && byKey.flatMap(keyOf).forall(scan.keys.contains) &&
      byPosition.forall(_.content == FileContent.POSITION_DELETES && task.file.recordCount <= Int.MaxValue) &&
      byKey.map(bytesOf).sum <= MostKeyBytes

  def forEachRow(delete: Long => Unit): Unit = if (byPosition.nonEmpty) {
    val rows = task.file.recordCount
    val index = new Loader(caches = true).loadPositionDeletes(byPosition.asJava, task.file.path)
    val withinFile: LongConsumer = position => if (position >= 0 && position < rows) delete(position)
    ListPositions match {
      case Some(list) => list.invoke(index, withinFile)
      case None => for (position <- 0 until rows.toInt if index.isDeleted(position)) delete(position)
    }
  }

  def keys: Seq[Iterator[Array[Byte]]] = scan.keys.map { key =>
    byKey.iterator.filter(keyOf(_).contains(key)).flatMap { file =>
      val name = s"${file.path} as runs of ${columnsOf(key).map(scan.types).mkString(",")}"
      if (mayCache && ExecutorCache.takes(bytesOf(file))) {
        ExecutorCache.getOrLoad(tableName, name, () => runsOf(file, key), bytesOf(file))
      } else {
        runsOf(file, key)
      }
    }
  }

  private def columnsOf(key: Seq[Int]) = key.map(id => scan.columns.indexWhere(_.fieldId == id))

  private def bytesOf(file: DeleteFile): Long =
    file.recordCount * (BytesPerKey + keyOf(file).toList.flatMap(columnsOf).map(scan.types(_).defaultSize).sum)

  private def runsOf(file: DeleteFile, key: Seq[Int]): List[Array[Byte]] = {
    val types = columnsOf(key).map(scan.types).toArray
    val schema = new Schema(columnsOf(key).map(scan.columns).asJava)
    val toUnsafe = UnsafeProjection.create(types)
    val (writer, runs) = (new RowWriter, mutable.ListBuffer.empty[Array[Byte]])
    new Loader(caches = false).loadEqualityDeletes(Collections.singleton(file), schema).forEach { deleted =>
      val values = types.indices.map(index => Features.toSpark(deleted.get(index, classOf[AnyRef]), types(index)))
      if (writer.append(toUnsafe(InternalRow.fromSeq(values))).isFull) runs += writer.takeBytes()
    }
    if (!writer.isEmpty) runs += writer.takeBytes()
    runs.toList
  }

  private final class Loader(caches: Boolean)
      extends BaseDeleteLoader(file => io.newInputFile(file.path.toString, file.fileSizeInBytes)) {
    override protected def canCache(bytes: Long): Boolean = caches && mayCache && ExecutorCache.takes(bytes)

    override protected def getOrLoad[V](name: String, load: Supplier[V], bytes: Long): V =
      ExecutorCache.getOrLoad(tableName, name, load, bytes)
  }
}

private object IcebergDeletes {

  // The engine cannot spill the deleted keys.
  private val MostKeyBytes = 64L << 20
  private val BytesPerKey = 16

  // Iceberg has it from 1.7 on.
  private val ListPositions = classOf[PositionDeleteIndex].getMethods.find(_.getName == "forEach")

  /** The ids of the fields by which it deletes, if it is not by position. */
  def keyOf(file: DeleteFile): Option[Seq[Int]] =
    if (file.content != FileContent.EQUALITY_DELETES) None
    else Some(file.equalityFieldIds.asScala.map(_.intValue).distinct.sorted.toVector)
}

/** Iceberg's cache of decoded deletes, which its runtime for Spark 3.3 lacks and a job can turn off. */
private object ExecutorCache {
  private val methods = Try(Class.forName("org.apache.iceberg.spark.SparkExecutorCache").getMethods).toOption

  def takes(bytes: Long): Boolean = instance.exists(bytes < call(_, "maxEntrySize").asInstanceOf[Long])

  def getOrLoad[V](table: String, name: String, load: Supplier[V], bytes: Long): V =
    call(instance.get, "getOrLoad", table, name, load, Long.box(bytes)).asInstanceOf[V]

  private def instance = methods.flatMap(_ => Option(call(null, "getOrCreate")))

  private def call(target: AnyRef, name: String, arguments: AnyRef*) =
    Delegation.call(target, methods.get.find(_.getName == name).get, arguments.toArray)
}
