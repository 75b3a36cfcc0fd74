package org.apache.spark.sql.execution.stoker.verify

import org.apache.hadoop.fs.{FileSystem, Path}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.catalog.{CatalogStorageFormat, CatalogTable}
import org.apache.spark.sql.catalyst.plans.logical.{Command, LogicalPlan}
import org.apache.spark.sql.execution.command._
import org.apache.spark.sql.execution.datasources.v2.{FileDataSourceV2, V2SessionCatalog}
import org.apache.spark.sql.execution.datasources.{DataSource, FileFormat, InsertIntoHadoopFsRelationCommand}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{StructField, StructType}

/** Sees each analyzed plan. It notes where the plan writes, and stops the run if that would not be redirected. */
final class Sinks(session: SparkSession, rehearsal: Rehearsal) extends (LogicalPlan => Unit) {
  import Sinks._

  override def apply(plan: LogicalPlan): Unit = plan.foreach {
    case node if node.isStreaming => rehearsal.refuse("it is a streaming query")
    case command: Command =>
      if (!isRedirected(command)) rehearsal.refuse(s"it writes to other than files, with ${command.nodeName}")
      ScratchFileSystem.replacedScheme(session.sessionState.newHadoopConf()).foreach(refuseScheme)
      note(command)
    case _ =>
  }

  private def isRedirected(command: Command) = command match {
    case _: InsertIntoHadoopFsRelationCommand => true
    case _: ExternalCommandExecutor => false
    case creation: CreateDataSourceTableAsSelectCommand => isFiles(creation.table)
    case folder: InsertIntoDataSourceDirCommand => isFileFormat(folder.provider)
    case _ =>
      val name = command.getClass.getName.stripPrefix("org.apache.spark.sql.")
      name.matches(OfFilesAndMetastore) || name.matches(OfSession) || (name.matches(OfAnyCatalog) && isInMetastore(
        command))
  }

  private def isInMetastore(command: LogicalPlan) =
    command.children.flatMap(_.productIterator).exists(_.getClass == classOf[V2SessionCatalog])

  private def note(command: LogicalPlan): Unit = command match {
    case insert: InsertIntoHadoopFsRelationCommand =>
      requireStandIn(insert.outputPath, insert.options)
      insert.catalogTable.fold(noteFolder(insert))(rehearsal.catalog.willWrite)
    // Hive's classes are not among those that the plugin is built with.
    case write: DataWritingCommand =>
      write.productIterator.foreach {
        case table: CatalogTable => table.storage.locationUri.foreach(uri => requireStandIn(new Path(uri), Map.empty))
        case storage: CatalogStorageFormat =>
          val isLocal = write.productIterator.next().asInstanceOf[Boolean]
          val path = new Path(storage.locationUri.get)
          val folder =
            if (isLocal) FileSystem.getLocal(session.sessionState.newHadoopConf()).makeQualified(path) else path
          requireStandIn(folder, Map.empty)
          rehearsal.outputs.willWrite(storage.copy(locationUri = Some(folder.toUri)), "hive", schemaOf(write), Nil)
        case _ =>
      }
    case _ =>
  }

  private def noteFolder(insert: InsertIntoHadoopFsRelationCommand): Unit = {
    val storage =
      CatalogStorageFormat.empty.copy(locationUri = Some(insert.outputPath.toUri), properties = insert.options)
    val format = insert.fileFormat.getClass.getName
    rehearsal.outputs.willWrite(storage, format, schemaOf(insert), insert.partitionColumns.map(_.name))
  }

  private def schemaOf(write: DataWritingCommand) =
    StructType(write.outputColumns.map(column => StructField(column.name, column.dataType)))

  private def requireStandIn(path: Path, options: Map[String, String]): Unit = {
    val hadoop = session.sessionState.newHadoopConfWithOptions(options)
    ScratchFileSystem.replacedScheme(hadoop).foreach(refuseScheme)
    if (!ScratchFileSystem.standsInFor(path, hadoop)) refuseScheme(path.toUri.getScheme)
  }

  private def refuseScheme(scheme: String): Unit =
    rehearsal.refuse(s"it brings its own file system for $scheme. Name it with --conf spark.hadoop.fs.$scheme.impl")
}

object Sinks {
  private val Logical = """catalyst\.plans\.logical\."""
  private val OfFilesAndMetastore = """(execution\.command|hive\.execution)\..*"""
  private val OfSession = """execution\.datasources\.(CreateTempViewUsing|RefreshResource)|""" + Logical +
    """(Show|Describe|Cache|Uncache|Refresh|Noop|SetCatalog|\w+Variable|\w+Cursor)\w*"""
  private val OfAnyCatalog = Logical + """(Drop(Table|View)|(Create|Drop)Namespace)"""

  def isFiles(table: CatalogTable): Boolean = table.provider.forall(isFileFormat)

  def isFileFormat(provider: String): Boolean = provider.equalsIgnoreCase(DDLUtils.HIVE_PROVIDER) || {
    val source = DataSource.lookupDataSource(provider, SQLConf.get)
    classOf[FileFormat].isAssignableFrom(source) || classOf[FileDataSourceV2].isAssignableFrom(source)
  }
}
