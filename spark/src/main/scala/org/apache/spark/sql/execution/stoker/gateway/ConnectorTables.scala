package org.apache.spark.sql.execution.stoker.gateway

import scala.util.Try

import org.apache.spark.sql.catalyst.TableIdentifier
import org.apache.spark.sql.catalyst.catalog.{CatalogStorageFormat, CatalogTable, CatalogTableType}
import org.apache.spark.sql.connector.catalog.{CatalogPlugin, Identifier, SupportsNamespaces, TableCatalog}

/** The databases and tables of a connector's catalog, such as `lake`, in the terms of Spark's own. */
private final class ConnectorTables(catalog: CatalogPlugin) {
  def databases: Seq[String] = catalog match {
    case spaces: SupportsNamespaces => spaces.listNamespaces().toSeq.flatMap(_.headOption)
    case _ => Nil
  }

  def namesIn(database: String): Seq[String] = catalog match {
    case tables: TableCatalog => tables.listTables(Array(database)).toSeq.filter(_.namespace.nonEmpty).map(_.name)
    case _ => Nil
  }

  /** None if it has been dropped meanwhile, or is damaged. */
  def load(name: TableIdentifier): Option[CatalogTable] =
    Try(catalog.asInstanceOf[TableCatalog].loadTable(Identifier.of(name.database.toArray, name.table))).toOption.map {
      table =>
        val comment = Option(table.properties.get(TableCatalog.PROP_COMMENT))
        CatalogTable(name, CatalogTableType.MANAGED, CatalogStorageFormat.empty, table.schema, comment = comment)
    }
}
