package org.apache.spark.sql.execution.stoker.iceberg.catalog

import java.nio.file.{Files, Path => LocalPath}
import java.util.concurrent.ConcurrentHashMap

import scala.collection.JavaConverters._

import org.apache.hadoop.fs.{FileSystem, LocalFileSystem, Path}
import org.apache.iceberg.catalog.Catalog
import org.apache.iceberg.jdbc.{JdbcCatalog, JdbcClientPool}
import org.apache.iceberg.spark.{SparkCatalog, SparkUtil}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.execution.stoker.lake.Lake
import org.apache.spark.sql.util.CaseInsensitiveStringMap
import org.apache.spark.util.Utils

/** Iceberg's catalog, with defaults for the options that the job has not set. */
final class LakeCatalog extends SparkCatalog {
  override protected def buildIcebergCatalog(name: String, options: CaseInsensitiveStringMap): Catalog = {
    val session = SparkSession.active
    Lake.yieldToDatabase(session)
    val chosen = options.asCaseSensitiveMap.asScala.toMap
    val hasKind = Seq("type", "catalog-impl", "uri").exists(options.containsKey)
    Lake.placeOf(session.sparkContext.getConf) match {
      case Some(Lake.Embedded(folder)) if !hasKind => LakeCatalog.embedded(session, folder, chosen)
      case Some(Lake.Served(own)) if !hasKind =>
        super.buildIcebergCatalog(name, new CaseInsensitiveStringMap((own ++ chosen).asJava))
      case _ => super.buildIcebergCatalog(name, options)
    }
  }
}

/** The embedded catalog is Iceberg's for JDBC, over SQLite. A commit is one update, of the row that it has read. */
private object LakeCatalog {
  private val Options = Map("jdbc.busy_timeout" -> "60000", "jdbc.schema-version" -> "V1")

  // Spark makes a catalog for each session, and never closes one.
  private val pools = new ConcurrentHashMap[String, JdbcClientPool]

  private def embedded(session: SparkSession, folder: LocalPath, chosen: Map[String, String]): Catalog = {
    Utils.classForName("org.sqlite.JDBC")
    val uri = s"jdbc:sqlite:${Files.createDirectories(folder).resolve("catalog.db").toUri}"
    val hadoopConf = SparkUtil.hadoopConfCatalogOverrides(session, Lake.Name)
    val shared = if (session.sparkContext.isLocal) None else Some(FileSystem.get(hadoopConf))
    // Executors on other machines cannot write to the folder.
    val warehouse = shared
      .filterNot(_.isInstanceOf[LocalFileSystem])
      .fold(new Path(folder.toUri))(system => new Path(system.getHomeDirectory, Lake.Name))
    val catalog = new JdbcCatalog(null, options => pools.computeIfAbsent(uri, new JdbcClientPool(_, options)), true)
    catalog.setConf(hadoopConf)
    catalog.initialize(Lake.Name, (Options + ("uri" -> uri) + ("warehouse" -> warehouse.toString) ++ chosen).asJava)
    catalog
  }
}
