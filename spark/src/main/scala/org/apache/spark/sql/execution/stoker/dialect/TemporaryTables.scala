package org.apache.spark.sql.execution.stoker.dialect

import java.util.Locale

import scala.collection.concurrent.TrieMap

import org.apache.hadoop.fs.{FileSystem, Path}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.TableIdentifier
import org.apache.spark.sql.catalyst.catalog.{CatalogTable, HiveTableRelation, TemporaryViewRelation}
import org.apache.spark.sql.catalyst.expressions.AttributeReference
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.execution.CommandExecutionMode
import org.apache.spark.sql.execution.stoker.SparkShim
import org.apache.spark.sql.execution.stoker.dialect.SqlText._
import org.apache.spark.sql.types.{StructField, StructType}
import org.stoker.access.Privilege

/**
 * A session's temporary tables. Each is a temporary view of Parquet files in its scratch folder, so no other session
 * sees it and the metastore never does. The format that it declares serves to read a LOCATION or what is loaded.
 */
private final class TemporaryTables(session: SparkSession) {
  import TemporaryTables._

  private val tables = TrieMap.empty[String, Entry]
  private def catalog = session.sessionState.catalog

  def create(steps: Steps, written: String, definition: String, isOptional: Boolean): Unit = {
    val identifier = steps.identifier(written)
    val name = identifier.table.toLowerCase(Locale.ROOT)
    if (catalog.getRawTempView(name).nonEmpty) {
      if (!isOptional) throw new DialectError(s"The temporary table $name exists already")
    } else {
      val (layout, query) = split(new SqlText(definition))
      val declared = declare(steps, layout, query)
      if (declared.partitionColumnNames.nonEmpty) throw new DialectError("A temporary table has no partitions")
      val folder = if (declared.storage.locationUri.isEmpty) Some(Scratch.newFolder(session)) else None
      if (folder.isEmpty && query.nonEmpty)
        throw new DialectError("A temporary table has a LOCATION or a query, and not both")
      for (path <- folder; sql <- query)
        steps.run(s"INSERT OVERWRITE DIRECTORY ${literal(path.toString)} USING parquet $sql")
      folder.fold(expose(steps, name, declared))(view(steps, name, declared.schema, "parquet", _))
      tables(name) = Entry(
        identifier.database.getOrElse(catalog.getCurrentDatabase),
        declared,
        folder,
        catalog.getRawTempView(name).get)
    }
  }

  /** A temporary view has no database, and a temporary table of Hive's has one. */
  def unqualified(text: SqlText): SqlText =
    if (tables.isEmpty) text
    else
      text.replace(Qualified) { found =>
        val table = text.group(found, 2)
        if (find(table).exists(_.database.equalsIgnoreCase(unquoted(text.group(found, 1))))) table
        else text.group(found, 0)
      }

  /** What Spark does not do to a view. */
  def intercept(text: SqlText): Option[LogicalPlan] = Some(text).filter(_ => tables.nonEmpty).collect {
    case Drop(name) if find(name).nonEmpty =>
      HiveCommand.of("DROP TABLE") { _ =>
        find(name).flatMap(_.folder).foreach(delete)
        session.catalog.dropTempView(unquoted(name))
        tables.remove(unquoted(name).toLowerCase(Locale.ROOT))
      }
    case Truncate(name) if find(name).exists(_.folder.nonEmpty) =>
      val nulls = find(name).get.declared.schema.map(_ => "NULL").mkString(", ")
      HiveCommand.of("TRUNCATE TABLE")(_.run(s"INSERT OVERWRITE TABLE $name SELECT $nulls WHERE false"))
    case Load(local, path, overwrite, name) if find(name).exists(_.folder.nonEmpty) =>
      HiveCommand.of("LOAD DATA")(steps => load(steps, name, steps.textOf(path), local != null, overwrite != null))
  }

  /** Unless another view has taken its name. */
  private def find(word: String): Option[Entry] = {
    val name = unquoted(word).toLowerCase(Locale.ROOT)
    tables
      .get(name)
      .filter(entry => catalog.getRawTempView(name).exists(_.tableMeta.createTime == entry.view.tableMeta.createTime))
  }

  private def split(definition: SqlText): (String, Option[String]) =
    QueryStart.findFirstMatchIn(definition.outermost(0, definition.sql.length)) match {
      case Some(found) => (definition.sql.take(found.start), Some(definition.sql.drop(found.end)))
      case None => (definition.sql, None)
    }

  /** What Spark would have stored for the same statement without TEMPORARY. */
  private def declare(steps: Steps, layout: String, query: Option[String]): CatalogTable = {
    def stored(clauses: String) = {
      val hasFormat = pattern("\\b(STORED AS|ROW FORMAT)\\b").findFirstIn(new SqlText(clauses).masked).nonEmpty
      val format =
        if (hasFormat || session.sessionState.conf.getConfString("spark.sql.catalogImplementation") != "hive") ""
        else "\nSTORED AS TEXTFILE"
      val parsed = session.sessionState.sqlParser.parsePlan(s"CREATE TABLE stoker_temporary $clauses$format")
      session.sessionState
        .executePlan(parsed, CommandExecutionMode.SKIP)
        .analyzed
        .productIterator
        .collectFirst { case table: CatalogTable => table }
        .getOrElse(throw new DialectError("A temporary table needs Spark's own catalog to be the current one"))
    }
    def columnsOf(sql: String) = StructType(
      steps.analyze(sql).schema.map(field => StructField(field.name, field.dataType)))
    (new SqlText(layout), query) match {
      case (Like(source, rest), _) =>
        val model = catalog.getTempViewOrPermanentTableMetadata(steps.identifier(source))
        val plain = stored(s"(${columnsOf(s"SELECT * FROM $source").toDDL}) $rest")
        if (model.provider.isEmpty) plain
        else
          plain.copy(provider = model.provider, storage = model.storage.copy(locationUri = plain.storage.locationUri))
      case (_, Some(sql)) => stored(s"(placeholder INT) $layout").copy(schema = columnsOf(sql))
      case _ => stored(layout)
    }
  }

  private def view(steps: Steps, name: String, schema: StructType, format: String, path: Path): Unit = {
    val columns = CharVarcharUtils
      .replaceCharVarcharWithString(schema)
      .asInstanceOf[StructType]
      .map(field => s"${quoted(field.name)} ${field.dataType.sql}")
    steps.run(
      s"CREATE TEMPORARY VIEW ${quoted(name)} (${columns.mkString(", ")}) USING $format " +
        s"OPTIONS (path ${literal(path.toString)})")
  }

  /** The files at the table's location, in its format. */
  private def expose(steps: Steps, name: String, table: CatalogTable): Unit = {
    val path = new Path(table.location)
    table.provider
      .filter(_ != "hive")
      .orElse(
        table.storage.serde.flatMap(serde =>
          Seq("parquet", "orc").find(serde.toLowerCase(Locale.ROOT).contains))) match {
      case Some(format) => view(steps, name, table.schema, format, path)
      case None =>
        steps.requirePath(Privilege.Select, path.toString)
        val plain = table.copy(
          identifier = TableIdentifier(name, Some(Database)),
          schema = CharVarcharUtils.replaceCharVarcharWithStringInSchema(table.schema))
        val columns = plain.schema.map(field => AttributeReference(field.name, field.dataType)())
        SparkShim.frameOf(session, HiveTableRelation(plain, columns, Nil)).createTempView(quoted(name))
    }
  }

  private def load(steps: Steps, name: String, path: String, isLocal: Boolean, overwrites: Boolean): Unit = {
    val hadoop = session.sessionState.newHadoopConf()
    val (files, staged) =
      (if (isLocal) FileSystem.getLocal(hadoop) else new Path(path).getFileSystem(hadoop), Scratch.newFolder(session))
    val source = files.makeQualified(new Path(path))
    steps.requirePath(Privilege.Select, source.toString)
    if (!files.exists(source)) throw new DialectError(s"There is no $source to load")
    val (declared, view) = (find(name).get.declared, "stoker_loading")
    try {
      // The executors cannot read the driver's disk.
      Dump.copyFiles(source, staged, hadoop)
      expose(steps, view, declared.withNewStorage(locationUri = Some(staged.toUri)))
      steps.run(s"INSERT ${if (overwrites) "OVERWRITE" else "INTO"} TABLE $name SELECT * FROM $view")
    } finally {
      session.catalog.dropTempView(view)
      delete(staged)
    }
  }

  private def delete(folder: Path): Unit =
    folder.getFileSystem(session.sparkContext.hadoopConfiguration).delete(folder, true)
}

object TemporaryTables {

  /** No real database can have this name. */
  val Database = "(temporary)"

  private final case class Entry(
      database: String,
      declared: CatalogTable,
      folder: Option[Path],
      view: TemporaryViewRelation)

  private val Qualified = pattern(s"(?<![\\w`.])($Word)~\\.~($Word)")
  private val QueryStart = pattern("\\bAS\\b(?=~(?:SELECT\\b|WITH\\b|FROM\\b|VALUES\\b|\\())")
  private val Like = new Syntax(s"LIKE ($Name)(.*)")
  private val Drop = new Syntax(s"DROP TABLE (?:IF EXISTS )?($Word)(?: PURGE)?")
  private val Truncate = new Syntax(s"TRUNCATE TABLE ($Word)")
  private val Load = new Syntax(s"LOAD DATA (LOCAL )?INPATH~($Str)~(OVERWRITE )?INTO TABLE ($Word)")
}
