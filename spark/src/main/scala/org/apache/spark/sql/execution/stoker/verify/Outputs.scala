package org.apache.spark.sql.execution.stoker.verify

import java.net.URI
import java.util.{Base64, Locale}

import scala.collection.mutable

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.TableIdentifier
import org.apache.spark.sql.catalyst.catalog._
import org.apache.spark.sql.catalyst.expressions.AttributeReference
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.execution.command.DDLUtils
import org.apache.spark.sql.execution.stoker.SparkShim
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.util.Utils

/** The rows that a run wrote to one table or folder. All locations are in the scratch folder. */
private final case class Written(table: CatalogTable, partitions: Seq[CatalogTablePartition], exists: Boolean)

/** Finds what a run has written. */
final class Outputs(root: Path, hadoop: Configuration) {
  private val folders = mutable.LinkedHashMap.empty[Path, CatalogTable]

  def willWrite(storage: CatalogStorageFormat, provider: String, schema: StructType, partitionedBy: Seq[String]): Unit =
    synchronized {
      val name = TableIdentifier("folder", Some("scratch"))
      folders(qualified(storage.locationUri.get)) =
        CatalogTable(name, CatalogTableType.EXTERNAL, storage, schema, Some(provider), partitionedBy)
    }

  def describe(changed: Seq[(CatalogTable, Seq[CatalogTablePartition])]): Seq[Map[String, Any]] = synchronized {
    val tables = changed.filter { case (table, _) => table.storage.locationUri.nonEmpty && Sinks.isFiles(table) }
    val ofTables = tables.map { case (table, _) => qualified(table.location) }.toSet
    val ofFolders = folders.toSeq.collect {
      case (path, table) if !ofTables(path) && isWritten(path.toUri) => entry(path.toString, table, Nil)
    }
    tables.flatMap { case (table, partitions) => entriesOf(table, partitions) } ++ ofFolders
  }

  private def entriesOf(table: CatalogTable, partitions: Seq[CatalogTablePartition]) = {
    val name = s"${table.database}.${table.identifier.table}"
    val top = s"${qualified(table.location)}/"
    val (inside, elsewhere) =
      partitions
        .filter(part => isWritten(part.location))
        .partition(part => s"${qualified(part.location)}".startsWith(top))
    entry(name, table, inside) +: elsewhere.map { part =>
      val alone = table.copy(storage = part.storage, schema = table.dataSchema, partitionColumnNames = Nil)
      entry(s"$name ${qualified(part.location)}", alone, Nil)
    }
  }

  private def entry(name: String, table: CatalogTable, partitions: Seq[CatalogTablePartition]) = {
    def moved(storage: CatalogStorageFormat) = storage.copy(locationUri = storage.locationUri.map(inScratch(_).toUri))
    val written = Written(
      table.copy(storage = moved(table.storage), bucketSpec = None),
      partitions.map(part => part.copy(storage = moved(part.storage))),
      isWritten(table.location))
    Map[String, Any](
      "name" -> name.stripPrefix("file:"),
      "partitioned_by" -> table.partitionColumnNames,
      "handle" -> Base64.getEncoder.encodeToString(Utils.serialize(written)))
  }

  private def qualified(location: URI) = new Path(location).getFileSystem(hadoop).makeQualified(new Path(location))
  private def inScratch(location: URI) = ScratchFileSystem.placeIn(root, qualified(location))
  private def isWritten(location: URI) =
    ScratchFileSystem.realFileSystem(root.toUri, hadoop).exists(inScratch(location))
}

object Outputs {

  /** For the session that compares the runs. It needs no metastore. */
  def read(session: SparkSession, handle: String): DataFrame = {
    val written = Utils.deserialize[Written](Base64.getDecoder.decode(handle), getClass.getClassLoader)
    val table = written.table.copy(schema = CharVarcharUtils.replaceCharVarcharWithStringInSchema(written.table.schema))
    val serde = table.storage.serde.getOrElse("").toLowerCase(Locale.ROOT)
    val format = if (DDLUtils.isHiveTable(table)) Seq("parquet", "orc").find(serde.contains) else table.provider
    def attributesOf(schema: StructType) = schema.map(field => AttributeReference(field.name, field.dataType)())
    format match {
      case _ if !written.exists => SparkShim.frameOf(session, LocalRelation(attributesOf(table.schema)))
      case Some(source) =>
        val options = table.storage.properties.filter { case (key, _) => !key.equalsIgnoreCase("path") }
        val folder = new Path(table.location).toString.replaceAll("""[*?\[\]{}\\]""", """\\$0""")
        session.read.format(source).options(options).schema(table.schema).load(folder)
      case None =>
        val columns = (attributesOf(table.dataSchema), attributesOf(table.partitionSchema))
        SparkShim.frameOf(session, HiveTableRelation(table, columns._1, columns._2, None, Some(written.partitions)))
    }
  }
}
