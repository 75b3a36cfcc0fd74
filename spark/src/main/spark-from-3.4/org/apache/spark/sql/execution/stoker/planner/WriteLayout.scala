package org.apache.spark.sql.execution.stoker.planner

import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute
import org.apache.spark.sql.catalyst.catalog.CatalogTable
import org.apache.spark.sql.catalyst.expressions.{Ascending, Attribute, Expression, Literal, RowOrdering, SortOrder}
import org.apache.spark.sql.catalyst.parser.{CatalystSqlParser, ParseException}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Sort, UnaryNode}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.apache.spark.sql.execution.command.CreateDataSourceTableAsSelectCommand
import org.apache.spark.sql.execution.datasources.{InsertIntoHadoopFsRelationCommand, V1WriteCommand, V1WritesUtils}
import org.apache.spark.sql.execution.stoker.SparkShim

/** Sorts the rows of each written file, and merges small files, as a table's properties or a write's options ask. */
object WriteLayout extends Rule[LogicalPlan] {
  val SortBy = "stoker.write.sortBy"
  val MergeFiles = "stoker.write.mergeFiles"
  val FileSize = "stoker.write.fileSize"

  private val DefaultFileSize = "256m"

  override def apply(plan: LogicalPlan): LogicalPlan = plan
    .transformDown { case write: V1WriteCommand =>
      val carried = write.query.collectFirst { case OfNewTable(properties, _) => properties }
      val query = write.query.transformDown { case OfNewTable(_, child) => child }
      val asked = CaseInsensitiveMap(write.options) ++ carried.getOrElse(propertiesOf(write))
      write.withNewChildren(
        Seq(if (isAsked(asked) && StokerExtensions.isOn(conf)) arrange(write, query, asked) else query))
    }
    .transformDown { case OfNewTable(_, child) => child }

  private def isAsked(properties: Map[String, String]) =
    properties.keys.exists(key => Seq(SortBy, MergeFiles).exists(key.equalsIgnoreCase))

  private def propertiesOf(write: V1WriteCommand): Map[String, String] = write match {
    case insert: InsertIntoHadoopFsRelationCommand => insert.catalogTable.fold(Map.empty[String, String])(_.properties)
    // Hive's command.
    case _ => write.productIterator.collectFirst { case table: CatalogTable => table.properties }.getOrElse(Map.empty)
  }

  private def arrange(write: V1WriteCommand, query: LogicalPlan, asked: Map[String, String]): LogicalPlan = {
    val named = write.outputColumnNames.zip(query.output)
    val sortBy = asked
      .get(SortBy)
      .filter(_.trim.nonEmpty)
      .map(parse(SortBy, _, s"a list of the columns ${write.outputColumnNames.mkString(", ")}")(orderOf(_, named)))
    val merges = asked.get(MergeFiles).exists(parse(MergeFiles, _, "true or false")(_.toBoolean))
    val bytes = parse(FileSize, asked.getOrElse(FileSize, DefaultFileSize), "a size such as 128m") { text =>
      Some(JavaUtils.byteStringAsBytes(text)).filter(_ > 0).getOrElse(throw new IllegalArgumentException)
    }
    val data = write.outputColumns.filterNot(column => write.partitionColumns.exists(_.exprId == column.exprId))
    val bucket = V1WritesUtils.getWriterBucketSpec(write.bucketSpec, data, write.options).map(_.bucketIdExpression)
    val folders: Seq[Expression] = write.partitionColumns.drop(write.staticPartitions.size) ++ bucket
    // With no key, Spark would read the shuffle one mapper at a time.
    val keys = if (folders.isEmpty) Seq(Literal(0)) else folders
    // Without adaptive execution it would make as many files as the shuffle has partitions.
    val merged =
      if (merges && conf.adaptiveExecutionEnabled) SparkShim.rebalanced(keys, query, bytes) else query
    val order = sortBy.getOrElse(if (merged eq query) Nil else query.outputOrdering)
    val grouping = (folders ++ V1WritesUtils.getBucketSortColumns(write.bucketSpec, data)).map(SortOrder(_, Ascending))
    if (order.isEmpty) merged else Sort(grouping ++ order, global = false, merged)
  }

  private def orderOf(list: String, columns: Seq[(String, Attribute)]): Seq[SortOrder] = {
    val sort = CatalystSqlParser.parsePlan(s"SELECT 1 SORT BY $list")
    val keys = Some(sort).collect { case only: Sort => only.order }.getOrElse(throw new IllegalArgumentException)
    keys.map { key =>
      val name = Some(key.child).collect { case UnresolvedAttribute(Seq(single)) => single }
      val column =
        columns.find(column => name.exists(conf.resolver(_, column._1)) && RowOrdering.isOrderable(column._2.dataType))
      key.copy(child = column.getOrElse(throw new IllegalArgumentException)._2)
    }
  }

  private def parse[T](key: String, text: String, expected: String)(convert: String => T): T =
    try convert(text.trim)
    catch {
      case cause @ (_: IllegalArgumentException | _: ParseException) =>
        throw new IllegalArgumentException(s"$key should be $expected, but is '$text'", cause)
    }

  /** Carries the properties of a table that does not exist yet to the command that writes its first rows. */
  private final case class OfNewTable(properties: Map[String, String], child: LogicalPlan) extends UnaryNode {
    override def output: Seq[Attribute] = child.output
    override protected def withNewChildInternal(newChild: LogicalPlan): LogicalPlan = copy(child = newChild)
  }

  object MarkNewTables extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = plan match {
      case create: CreateDataSourceTableAsSelectCommand
          if isAsked(create.table.properties) && !create.query.isInstanceOf[OfNewTable] =>
        create.copy(query = OfNewTable(create.table.properties, create.query))
      case _ => plan
    }
  }
}
