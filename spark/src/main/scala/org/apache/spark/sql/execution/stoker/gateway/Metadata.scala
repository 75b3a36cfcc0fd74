package org.apache.spark.sql.execution.stoker.gateway

import java.sql.DatabaseMetaData
import java.util.regex.Pattern

import org.apache.spark.sql.catalyst.TableIdentifier
import org.apache.spark.sql.catalyst.catalog.{CatalogTable, CatalogTableType}
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.execution.datasources.v2.V2SessionCatalog
import org.apache.spark.sql.execution.stoker.access.Guard
import org.apache.spark.sql.execution.stoker.dialect.Constraints
import org.apache.spark.sql.types.StructField
import org.apache.spark.sql.{Row, SparkSession}

/** JDBC's questions about the catalog that is `asked` for, or else the current one. They show only what the user has some right to. */
private final class Metadata(session: SparkSession, asked: Option[String]) {
  private val catalog = session.sessionState.catalog
  private val manager = session.sessionState.catalogManager
  private val chosen = asked.filter(manager.isCatalogRegistered).fold(manager.currentCatalog)(manager.catalog)
  private val isSparks = chosen.name == Guard.SessionCatalog
  private val connector = new ConnectorTables(chosen)

  def catalogs: Result = Result.listing("TABLE_CAT string", Nil)

  def tableTypes: Result = Result.listing("TABLE_TYPE string", Seq(Row("TABLE"), Row("VIEW")))

  def schemas(pattern: String): Result =
    Result.listing("TABLE_SCHEM string, TABLE_CATALOG string", databases(pattern).map(Row(_, "")))

  def tables(schemaPattern: String, tablePattern: String, types: Seq[String]): Result = {
    val rows = for {
      table <- find(schemaPattern, tablePattern)
      kind = if (table.tableType == CatalogTableType.VIEW) "VIEW" else "TABLE"
      if types.isEmpty || types.exists(wanted => wanted == kind || wanted.endsWith("_" + kind))
    } yield Row(
      "",
      databaseOf(table),
      table.identifier.table,
      kind,
      table.comment.getOrElse(""),
      null,
      null,
      null,
      null,
      null)
    Result.listing(
      strings(
        "TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS TYPE_CAT TYPE_SCHEM TYPE_NAME " +
          "SELF_REFERENCING_COL_NAME REF_GENERATION"),
      rows.sortBy(_.getString(3))
    )
  }

  def columns(schemaPattern: String, tablePattern: String, columnPattern: String): Result = {
    val isWanted = matcher(columnPattern)
    val rows = for {
      table <- find(schemaPattern, tablePattern)
      (field, index) <- table.schema.zipWithIndex
      if isWanted(field.name) && isVisible(table.identifier, Some(field.name))
    } yield describe(table, field, index + 1)
    Result.listing(
      strings("TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME") +
        ", DATA_TYPE int, TYPE_NAME string, COLUMN_SIZE int, BUFFER_LENGTH tinyint, DECIMAL_DIGITS int, " +
        "NUM_PREC_RADIX int, NULLABLE int, REMARKS string, COLUMN_DEF string, SQL_DATA_TYPE int, " +
        "SQL_DATETIME_SUB int, CHAR_OCTET_LENGTH int, ORDINAL_POSITION int, " +
        strings("IS_NULLABLE SCOPE_CATALOG SCOPE_SCHEMA SCOPE_TABLE") +
        ", SOURCE_DATA_TYPE smallint, IS_AUTO_INCREMENT string",
      rows
    )
  }

  def functions(schemaPattern: String, functionPattern: String): Result = {
    val isWanted = matcher(functionPattern)
    val own = databases(schemaPattern)
      .filter(_ => isSparks)
      .flatMap(name => catalog.externalCatalog.listFunctions(name, "*").map(name -> _))
    val global = session.sessionState.functionRegistry
      .listFunction()
      .filter(_.database.forall(Set("builtin", "session")))
      .map(name => (null: String) -> name.funcName)
    val rows =
      for ((database, name) <- global.sortBy(_._2) ++ own if isWanted(name))
        yield Row(null, database, name, "", DatabaseMetaData.functionResultUnknown, name)
    Result.listing(
      strings("FUNCTION_CAT FUNCTION_SCHEM FUNCTION_NAME REMARKS") + ", FUNCTION_TYPE int, SPECIFIC_NAME string",
      rows)
  }

  def typeInfo: Result = Result.listing(
    "TYPE_NAME string, DATA_TYPE int, PRECISION int, " + strings("LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS") +
      ", NULLABLE smallint, CASE_SENSITIVE boolean, SEARCHABLE smallint, UNSIGNED_ATTRIBUTE boolean, " +
      "FIXED_PREC_SCALE boolean, AUTO_INCREMENT boolean, LOCAL_TYPE_NAME string, MINIMUM_SCALE smallint, " +
      "MAXIMUM_SCALE smallint, SQL_DATA_TYPE int, SQL_DATETIME_SUB int, NUM_PREC_RADIX int",
    HiveType.Examples.map(HiveType.of).map { known =>
      val searchable = if (known.precision.isEmpty) DatabaseMetaData.typePredNone else DatabaseMetaData.typeSearchable
      Row(
        known.name,
        known.jdbc,
        known.precision.getOrElse(null),
        null,
        null,
        null,
        DatabaseMetaData.typeNullable.toShort,
        known.name.matches("STRING|.*CHAR"),
        searchable.toShort,
        !known.isNumber,
        false,
        false,
        null,
        0.toShort,
        known.scale.getOrElse(0).toShort,
        null,
        null,
        radixOf(known)
      )
    }
  )

  def primaryKeys(database: String, table: String): Result = {
    val name = TableIdentifier(table, Option(database).filter(_.nonEmpty).orElse(Some(catalog.getCurrentDatabase)))
    val rows = for {
      metadata <-
        if (isSparks && isVisible(name, None) && catalog.tableExists(name)) Seq(catalog.getTableMetadata(name)) else Nil
      (key, columns) <- Constraints.primaryKeyOf(metadata).toSeq
      (column, index) <- columns.zipWithIndex
    } yield Row("", metadata.database, metadata.identifier.table, column, index + 1, key)
    Result.listing(strings("TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME") + ", KEY_SEQ int, PK_NAME string", rows)
  }

  /** Foreign keys are not kept. */
  def crossReference: Result = Result.listing(
    strings(
      "PKTABLE_CAT PKTABLE_SCHEM PKTABLE_NAME PKCOLUMN_NAME FKTABLE_CAT FKTABLE_SCHEM FKTABLE_NAME FKCOLUMN_NAME") +
      ", KEY_SEQ int, UPDATE_RULE int, DELETE_RULE int, FK_NAME string, PK_NAME string, DEFERRABILITY int",
    Nil
  )

  private def describe(table: CatalogTable, field: StructField, position: Int): Row = {
    val dataType = CharVarcharUtils.getRawType(field.metadata).getOrElse(field.dataType)
    val known = HiveType.of(dataType)
    Row(
      "",
      databaseOf(table),
      table.identifier.table,
      field.name,
      known.jdbc,
      dataType.sql,
      known.precision.getOrElse(null),
      null,
      known.scale.getOrElse(null),
      radixOf(known),
      if (field.nullable) 1 else 0,
      field.getComment().getOrElse(""),
      null,
      null,
      null,
      null,
      position,
      if (field.nullable) "YES" else "NO",
      null,
      null,
      null,
      null,
      "NO"
    )
  }

  private def databases(pattern: String): Seq[String] =
    (if (isSparks) catalog.listDatabases() else connector.databases)
      .filter(matcher(pattern))
      .filter(name => Guard.current.forall(_.shows(chosen.name, name, None, None)))
      .sorted

  /** With one request to the metastore for all that match in a database. */
  private def find(schemaPattern: String, tablePattern: String): Seq[CatalogTable] = {
    val isWanted = matcher(tablePattern)
    val stored = databases(schemaPattern).flatMap { database =>
      def shown(names: Seq[String]) =
        names.filter(isWanted).map(TableIdentifier(_, Some(database))).filter(isVisible(_, None))
      val own = if (isSparks) catalog.externalCatalog.listTables(database) else Nil
      val others = if (chosen.isInstanceOf[V2SessionCatalog]) Nil else connector.namesIn(database).diff(own)
      (catalog.getTablesByName(shown(own)) ++ shown(others).flatMap(connector.load)).sortBy(_.identifier.table)
    }
    val temporary = if (matcher(schemaPattern)("")) catalog.getTempViewNames().filter(isWanted).sorted else Nil
    temporary.map(name => catalog.getTempViewOrPermanentTableMetadata(TableIdentifier(name))) ++ stored
  }

  private def isVisible(table: TableIdentifier, column: Option[String]) =
    table.database.forall(database => Guard.current.forall(_.shows(chosen.name, database, Some(table.table), column)))

  private def databaseOf(table: CatalogTable) = table.identifier.database.getOrElse("")
  private def radixOf(known: HiveType): Any = if (known.isNumber) 10 else null
  private def strings(names: String) = names.split(' ').map(_ + " string").mkString(", ")

  /** A pattern of LIKE, in which Hive also takes `*` and `.*` for `%`. */
  private def matcher(pattern: String): String => Boolean = {
    val parts = """(?s)\\.|(%|\.?\*)+|.""".r.findAllIn(Option(pattern).filter(_.nonEmpty).getOrElse("%")).map {
      case "_" => "."
      case part if part.startsWith("\\") => Pattern.quote(part.takeRight(1))
      case part if part.endsWith("%") || part.endsWith("*") => ".*"
      case part => Pattern.quote(part)
    }
    val regex = Pattern.compile(parts.mkString, Pattern.CASE_INSENSITIVE | Pattern.DOTALL)
    regex.matcher(_).matches
  }
}
