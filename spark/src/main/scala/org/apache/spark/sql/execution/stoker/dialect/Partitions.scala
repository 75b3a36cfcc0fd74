package org.apache.spark.sql.execution.stoker.dialect

import scala.util.control.NonFatal

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.catalog.CatalogTypes.TablePartitionSpec
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils.DEFAULT_PARTITION_NAME
import org.apache.spark.sql.catalyst.expressions.{Cast, Literal}
import org.apache.spark.sql.catalyst.util.TypeUtils
import org.apache.spark.sql.execution.datasources.PartitioningUtils
import org.apache.spark.sql.execution.stoker.SparkShim
import org.apache.spark.sql.execution.stoker.dialect.SqlText._
import org.apache.spark.sql.types.{StructField, StructType}
import org.stoker.access.Privilege

private final class Partitions(steps: Steps, name: String) {
  private val Range = new Syntax("PARTITION~\\((.*)\\)")
  private val Comparison = new Syntax(s"($Word)~(<=|>=|<>|!=|==?|<|>)~($Str|-?[\\w.]++|DATE~$Str)")

  private val session = steps.session
  private val catalog = session.sessionState.catalog

  def dropWhere(ranges: SqlText, purges: Boolean): Unit = {
    val table = steps.table(name, Privilege.Insert)
    val tests = ranges.items.map(new SqlText(_)).map {
      case Range(conditions) =>
        new SqlText(conditions).items.map(condition => test(table.partitionSchema, new SqlText(condition)))
      case other => throw new DialectError(s"${other.sql.trim} is not PARTITION (...)")
    }
    val dropped = catalog.listPartitions(table.identifier).map(_.spec).filter(spec => tests.exists(_.forall(_(spec))))
    if (dropped.nonEmpty) {
      steps.run(
        s"ALTER TABLE $name DROP IF EXISTS ${dropped.map(Partitions.clause).mkString(", ")}${if (purges) " PURGE"
          else ""}")
    }
  }

  /** By way of a copy, since Spark does not overwrite what it reads. */
  def concatenate(specText: Option[String]): Unit = {
    val table = steps.table(name, Privilege.Insert)
    val spec = specText.fold(Map.empty[String, String])(steps.partitionSpec)
    if (table.bucketSpec.nonEmpty) throw new DialectError(s"$name is bucketed, so its files cannot be merged")
    if (spec.size != table.partitionColumnNames.size)
      throw new DialectError(s"CONCATENATE takes one whole partition of $name")
    if (spec.nonEmpty) catalog.getPartition(table.identifier, spec)
    val filter =
      ("true" +: spec.toSeq.map { case (column, value) => s"${quoted(column)} = ${literal(value)}" }).mkString(" AND ")
    val copy = Scratch.newFolder(session)
    val columns = table.dataSchema.fieldNames.map(quoted).mkString(", ")
    steps.run(
      s"INSERT OVERWRITE DIRECTORY ${literal(copy.toString)} USING parquet SELECT $columns FROM $name WHERE $filter")
    val files = copy.getFileSystem(session.sessionState.newHadoopConf())
    val overwrite =
      s"INSERT OVERWRITE TABLE $name ${Partitions.clause(spec)} " +
        s"SELECT /*+ REBALANCE */ * FROM parquet.${quoted(copy.toString)}"
    try steps.run(overwrite)
    catch {
      case failure @ (NonFatal(_) | _: InterruptedException) =>
        throw new DialectError(
          s"CONCATENATE has failed, and the rows are kept in ${Scratch.keep(session, copy)}: ${failure.getMessage}")
    }
    files.delete(copy, true)
  }

  /** In the words of Hive's report. */
  def check(): Seq[String] = {
    val table = steps.table(name, Privilege.See)
    val root = new Path(table.location)
    val files = root.getFileSystem(session.sessionState.newHadoopConf())
    val depth = table.partitionColumnNames.size
    val known = if (depth == 0) Nil else catalog.listPartitions(table.identifier)
    def nameOf(spec: TablePartitionSpec) = PartitioningUtils.getPathFragment(spec, table.partitionSchema)
    val folders = table.partitionColumnNames.foldLeft(Seq(root).filter(path => depth > 0 && files.exists(path))) {
      (parents, column) =>
        parents
          .flatMap(files.listStatus(_))
          .filter(_.isDirectory)
          .map(_.getPath)
          .filter(_.getName.regionMatches(true, 0, column + "=", 0, column.length + 1))
    }
    val unknown = folders
      .map(_.toString.split('/').takeRight(depth).mkString("/"))
      .diff(known.map(partition => nameOf(partition.spec)))
    val missing =
      known.filterNot(partition => files.exists(new Path(partition.location))).map(partition => nameOf(partition.spec))
    for ((title, names) <- Seq(
        "Partitions not in metastore:" -> unknown,
        "Partitions missing from filesystem:" -> missing) if names.nonEmpty)
      yield (title +: names.sorted.map(table.identifier.table + ":" + _)).mkString("\t")
  }

  /** It compares in the column's type, so that 9 is less than 10. */
  private def test(schema: StructType, condition: SqlText): TablePartitionSpec => Boolean = condition match {
    case Comparison(word, operator, written) =>
      val field = schema
        .find(_.name.equalsIgnoreCase(unquoted(word)))
        .getOrElse(throw new DialectError(s"$name is not partitioned by $word"))
      val bound = typed(steps.partitionSpec(s"value = $written")("value"), field)
        .getOrElse(throw new DialectError(s"$written is not a value of the type ${field.dataType.sql}"))
      val ordering = TypeUtils.getInterpretedOrdering(field.dataType)
      spec =>
        Some(spec(field.name))
          .filter(_ != DEFAULT_PARTITION_NAME)
          .flatMap(typed(_, field))
          .map(ordering.compare(_, bound))
          .exists { order =>
            if (operator == "!=") order != 0 else operator.contains(if (order < 0) "<" else if (order > 0) ">" else "=")
          }
    case _ => throw new DialectError(s"${condition.sql.trim} does not compare a partition column with a value")
  }

  private def typed(text: String, field: StructField): Option[Any] = Option(
    SparkShim.legacyCast(Literal(text), field.dataType) match {
      case cast: Cast => cast.withTimeZone(session.sessionState.conf.sessionLocalTimeZone).eval()
      case other => other.eval()
    })
}

private object Partitions {
  def clause(spec: TablePartitionSpec): String =
    if (spec.isEmpty) ""
    else
      spec.map { case (column, value) => s"${quoted(column)} = ${literal(value)}" }.mkString("PARTITION (", ", ", ")")
}
