package org.apache.spark.sql.execution.stoker.dialect

import org.apache.spark.sql.catalyst.catalog.CatalogTable
import org.apache.spark.sql.execution.stoker.dialect.SqlText._
import org.stoker.access.Privilege

/** Hive enforces no constraint. A primary key is kept in two properties, for JDBC to show. A foreign key is not. */
object Constraints {
  private val KeyName = "stoker.primary.key.name"
  private val KeyColumns = "stoker.primary.key.columns"

  private val Start = s"(?:CONSTRAINT ($Word) )?"
  private val End = "DISABLE NOVALIDATE(?: (?:NO)?RELY)?"
  private val PrimaryKey = new Syntax(s"${Start}PRIMARY KEY~\\((.*)\\)~$End")
  private val ForeignKey = new Syntax(s"${Start}FOREIGN KEY~\\(.*\\)~$End")

  def primaryKeyOf(table: CatalogTable): Option[(String, Seq[String])] =
    table.properties.get(KeyColumns).map(table.properties.getOrElse(KeyName, "") -> _.split(',').toSeq)

  private[dialect] def createTable(steps: Steps, text: SqlText, table: String, isOptional: Boolean): Unit = {
    val start = text.masked.indexOf('(') + 1
    val end = text.closing(start)
    val (constraints, columns) = new SqlText(text.sql.substring(start, end)).items.partition { item =>
      Seq(PrimaryKey, ForeignKey).exists(_.unapplySeq(new SqlText(item)).nonEmpty)
    }
    if (constraints.isEmpty)
      throw new DialectError("A key is written after the columns, as PRIMARY KEY (a) DISABLE NOVALIDATE")
    if (!isOptional || !steps.session.sessionState.catalog.tableExists(steps.identifier(table))) {
      val declared = columns.flatMap(column =>
        pattern(Word)
          .findFirstMatchIn(new SqlText(column).masked)
          .map(word => unquoted(column.substring(word.start, word.end))))
      constraints
        .map(new SqlText(_))
        .collect { case PrimaryKey(_, list) => namesIn(list) }
        .flatten
        .find(name => !declared.exists(_.equalsIgnoreCase(name)))
        .foreach(lacking(table, _))
      steps.run(text.sql.take(start) + columns.mkString(",") + "\n" + text.sql.substring(end))
      constraints.foreach(add(steps, table, _))
    }
  }

  private[dialect] def add(steps: Steps, table: String, constraint: String): Unit = {
    val schema = steps.table(table, Privilege.Define).schema
    new SqlText(constraint) match {
      case PrimaryKey(name, list) =>
        val columns = namesIn(list).map(column =>
          schema.fieldNames.find(_.equalsIgnoreCase(column)).getOrElse(lacking(table, column)))
        val key = Option(name).fold(steps.identifier(table).table + "_pk")(unquoted)
        steps.run(s"ALTER TABLE $table SET TBLPROPERTIES ('$KeyName' = ${literal(key)}, '$KeyColumns' = ${literal(
            columns.mkString(","))})")
      case ForeignKey(_) => ()
      case _ => throw new DialectError("A constraint is a PRIMARY KEY or a FOREIGN KEY, with DISABLE NOVALIDATE")
    }
  }

  private[dialect] def drop(steps: Steps, table: String, name: String): Unit =
    if (primaryKeyOf(steps.table(table, Privilege.Define)).exists(_._1.equalsIgnoreCase(unquoted(name)))) {
      steps.run(s"ALTER TABLE $table UNSET TBLPROPERTIES ('$KeyName', '$KeyColumns')")
    }

  private def namesIn(list: String) = new SqlText(list).items.map(column => unquoted(column.trim))
  private def lacking(table: String, column: String): Nothing = throw new DialectError(
    s"$table has no column $column for its key")
}
