package org.apache.spark.sql.execution.stoker.dialect

import java.util.Locale

import scala.util.Try

import org.apache.spark.sql.catalyst.TableIdentifier
import org.apache.spark.sql.catalyst.catalog.CatalogTable
import org.apache.spark.sql.catalyst.expressions.{Cast, Literal}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.stoker.SparkShim
import org.apache.spark.sql.execution.stoker.access.Guard
import org.apache.spark.sql.types.StringType
import org.apache.spark.sql.{Row, SparkSession}
import org.stoker.access.Privilege

/** How a statement of Hive's does its work. In the gateway, each step is checked as if the user had written it. */
private final class Steps(val session: SparkSession) {
  def analyze(sql: String): LogicalPlan = Guard.analyze(session, sql)
  def run(sql: String): Array[Row] = SparkShim.frameOf(session, analyze(sql)).collect()

  def identifier(name: String): TableIdentifier = session.sessionState.sqlParser.parseTableIdentifier(name)

  def table(name: String, privilege: Privilege): CatalogTable = {
    val catalog = session.sessionState.catalog
    if (catalog.isTempView(identifier(name)))
      throw new DialectError(s"$name is temporary, and this statement is for stored tables")
    Guard.current.foreach(_.require(privilege, identifier(name)))
    val table = catalog.getTableMetadata(identifier(name))
    if (!isPlain(name)) throw new DialectError(s"This statement is for tables of plain files, and $name is not one")
    table
  }

  /** False for a table of Iceberg's, for example, or of another catalog. True for one that does not exist. */
  def isPlain(name: String): Boolean = {
    val catalog = session.sessionState.catalog
    val isOwn = session.sessionState.catalogManager.currentCatalog.name == Guard.SessionCatalog
    Try(identifier(name)).toOption.filter(_ => isOwn).exists { table =>
      Try(catalog.getTableMetadata(table)).toOption
        .fold(!Transactional.isTable(table.database.toSeq :+ table.table, session)) { found =>
          found.provider.exists(_.matches("(?i)hive|avro|csv|json|orc|parquet|text")) &&
          !found.properties.contains("table_type")
        }
    }
  }

  def requirePath(privilege: Privilege, path: String): Unit = Guard.current.foreach(_.requirePath(privilege, path))

  /** The value of a literal. */
  def textOf(literal: String): String = session.sessionState.sqlParser.parseExpression(literal).eval().toString

  /** Of `a = 1, b = 'x'`. */
  def partitionSpec(text: String): Map[String, String] = new SqlText(text).items.map { item =>
    item.split("=", 2).map(_.trim) match {
      case Array(column, value) => SqlText.unquoted(column).toLowerCase(Locale.ROOT) -> literalOf(value)
      case _ => throw new DialectError(s"The partition column ${item.trim} needs a value")
    }
  }.toMap

  private def literalOf(value: String) = session.sessionState.sqlParser.parseExpression(value) match {
    case literal: Literal =>
      Cast(literal, StringType, Some(session.sessionState.conf.sessionLocalTimeZone)).eval().toString
    case _ => throw new DialectError(s"$value is not a literal")
  }
}
