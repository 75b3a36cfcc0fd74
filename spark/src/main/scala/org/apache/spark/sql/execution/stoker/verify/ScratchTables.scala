package org.apache.spark.sql.execution.stoker.verify

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.spark.SparkConf
import org.apache.spark.sql.catalyst.catalog.CatalogTypes.TablePartitionSpec
import org.apache.spark.sql.catalyst.catalog.{CatalogTablePartition, ExternalCatalogUtils, InMemoryCatalog}

/** Spark's catalog in memory, and the last step of Hive's writers, which it lacks: moving their files into a table. */
private final class ScratchTables(conf: SparkConf, hadoop: Configuration) extends InMemoryCatalog(conf, hadoop) {
  override def loadTable(db: String, table: String, path: String, isOverwrite: Boolean, isSrcLocal: Boolean): Unit =
    move(new Path(path), new Path(getTable(db, table).location), isOverwrite)

  override def loadPartition(
      db: String,
      table: String,
      path: String,
      partition: TablePartitionSpec,
      isOverwrite: Boolean,
      inheritTableSpecs: Boolean,
      isSrcLocal: Boolean): Unit = {
    val storage = getTable(db, table).storage.copy(locationUri = None)
    if (getPartitionOption(db, table, partition).isEmpty) {
      createPartitions(db, table, Seq(CatalogTablePartition(partition, storage)), ignoreIfExists = false)
    }
    move(new Path(path), new Path(getPartition(db, table, partition).location), isOverwrite)
  }

  override def loadDynamicPartitions(
      db: String,
      table: String,
      path: String,
      partition: TablePartitionSpec,
      replace: Boolean,
      numDP: Int): Unit = {
    val columns = getTable(db, table).partitionColumnNames
    val dynamic = columns.takeRight(numDP)
    val static = columns.dropRight(numDP).map(column => column -> partition(column))
    val top = new Path(path)
    for (folder <- top.getFileSystem(hadoop).globStatus(new Path(top, dynamic.map(_ => "*=*").mkString("/")))) {
      val names = Iterator.iterate(folder.getPath)(_.getParent).take(numDP).map(_.getName).toSeq.reverse
      val values = names.map(name => ExternalCatalogUtils.unescapePathName(name.split("=", 2)(1)))
      loadPartition(db, table, folder.getPath.toString, (static ++ dynamic.zip(values)).toMap, replace, true, false)
    }
  }

  // The files to move may be in a hidden folder of the target's.
  private def move(from: Path, to: Path, isOverwrite: Boolean): Unit = {
    val files = to.getFileSystem(hadoop)
    def dataIn(folder: Path) = files.listStatus(folder).map(_.getPath).filterNot(_.getName.matches("[._].*"))
    files.mkdirs(to)
    if (isOverwrite) dataIn(to).foreach(files.delete(_, true))
    dataIn(from).foreach(file => files.rename(file, new Path(to, file.getName)))
  }
}
