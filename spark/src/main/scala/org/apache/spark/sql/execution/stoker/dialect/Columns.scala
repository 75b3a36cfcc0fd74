package org.apache.spark.sql.execution.stoker.dialect

import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.execution.stoker.dialect.SqlText.unquoted
import org.apache.spark.sql.types.{StructField, StructType}
import org.stoker.access.Privilege

/** As in Hive, these change only the catalog, and no file. */
private final class Columns(steps: Steps, name: String) {
  private val table = steps.table(name, Privilege.Define)
  private val catalog = steps.session.sessionState.catalog

  def add(clause: String, reach: String): Unit = {
    steps.run(s"ALTER TABLE $name $clause")
    finish(reach)
  }

  /** A place is after a column, or after none. */
  def change(
      old: String,
      word: String,
      typeText: String,
      comment: Option[String],
      place: Option[Option[String]],
      reach: String): Unit = {
    val fields = table.dataSchema.toList
    val position = indexOf(fields, old)
    val others = fields.patch(position, Nil, 1)
    if ((others ++ table.partitionSchema).exists(_.name.equalsIgnoreCase(unquoted(word))))
      throw new DialectError(s"$name has a column $word already")
    if (table.bucketSpec.exists(_.bucketColumnNames.contains(fields(position).name)))
      throw new DialectError(s"$name is bucketed by $old")
    val dataType =
      steps.session.sessionState.sqlParser.parseDataType(typeText.replaceAll("(?i)\\bDOUBLE\\s+PRECISION", "DOUBLE"))
    val plain = StructField(unquoted(word), dataType)
    val field = comment.map(steps.textOf).orElse(fields(position).getComment()).fold(plain)(plain.withComment)
    val target = place.fold(position)(_.fold(0)(indexOf(others, _) + 1))
    val schema = CharVarcharUtils.getRawSchema(StructType(others.patch(target, Seq(field), 0)))
    catalog.externalCatalog.alterTableDataSchema(table.database, table.identifier.table, schema)
    finish(reach)
  }

  private def indexOf(fields: Seq[StructField], word: String) = {
    val index = fields.indexWhere(_.name.equalsIgnoreCase(unquoted(word)))
    if (index < 0) throw new DialectError(s"$name has no column $word, other than a partition's")
    index
  }

  /** Spark stores a partition with the columns that its table has at that time. */
  private def finish(reach: String): Unit = {
    if ("CASCADE".equalsIgnoreCase(reach) && table.partitionColumnNames.nonEmpty && table.tracksPartitionsInCatalog) {
      catalog.alterPartitions(table.identifier, catalog.listPartitions(table.identifier))
    }
    steps.session.catalog.refreshTable(table.identifier.quotedString)
  }
}
