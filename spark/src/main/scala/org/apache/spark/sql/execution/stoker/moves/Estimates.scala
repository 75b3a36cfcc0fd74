package org.apache.spark.sql.execution.stoker.moves

import java.util.{IdentityHashMap, Locale}

import org.apache.spark.sql.catalyst.expressions.{Attribute, ExprId, NamedExpression, PredicateHelper}
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.{LogicalQueryStage, QueryStageExec}
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}
import org.apache.spark.sql.execution.stoker.lake.IcebergTable
import org.apache.spark.sql.types.{DateType, IntegralType}

/** Estimates the nodes of one plan, from footers and from the stages that have run. None if a table tells nothing. */
final class Estimates extends PredicateHelper {
  private val known = new IdentityHashMap[LogicalPlan, Option[Estimate]]

  def of(plan: LogicalPlan): Option[Estimate] = Option(known.get(plan)).getOrElse {
    val estimate = anew(plan)
    known.put(plan, estimate)
    estimate
  }

  def of(plan: SparkPlan): Option[Estimate] =
    plan
      .collectFirst { case node if node.logicalLink.nonEmpty => node }
      .flatMap(node => ofStaged(node.logicalLink.get, node))

  private def ofStaged(logical: LogicalPlan, physical: SparkPlan): Option[Estimate] =
    Estimates
      .measuredRows(physical)
      .map(Estimate(_, of(logical).fold(Estimates.NoColumns)(_.columns)))
      .orElse(of(logical))

  private def anew(plan: LogicalPlan): Option[Estimate] = plan match {
    case LogicalQueryStage(logical, physical) =>
      ofStaged(logical, physical.find(_.isInstanceOf[QueryStageExec]).getOrElse(physical))
    case table: LogicalRelation if table.relation.isInstanceOf[HadoopFsRelation] => ofFiles(table)
    case IcebergTable(table) => ofFacts(plan, table.facts, Set.empty).orElse(ofLeaf(plan))
    case _: LeafNode => ofLeaf(plan)
    case Filter(condition, child) => of(child).map(_.filtered(condition))
    case Project(columns, child) => of(child).map(renamed(_, columns))
    case aggregate: Aggregate => of(aggregate.child).map(grouped(aggregate, _))
    case join: Join => for (left <- of(join.left); right <- of(join.right)) yield joined(join, left, right)
    case union: Union =>
      val parts = union.children.flatMap(of(_))
      parts.headOption.filter(_ => parts.size == union.children.size).map(_.copy(rows = parts.map(_.rows).sum))
    case expand: Expand => of(expand.child).map(input => input.copy(rows = input.rows * expand.projections.size))
    case unary: UnaryNode =>
      of(unary.child).map(input =>
        input.copy(rows = plan.maxRows.fold(input.rows)(most => input.rows.min(most.toDouble))))
    case _ => None
  }

  private def ofLeaf(plan: LogicalPlan): Option[Estimate] =
    plan.stats.rowCount.map(_.toDouble).orElse(plan.maxRows.map(_.toDouble)).map(_.max(1)).map { rows =>
      Estimate(rows, plan.output.map(_.exprId -> ColumnFacts(rows, rows, None)).toMap)
    }

  private def ofFiles(table: LogicalRelation): Option[Estimate] = {
    val relation = table.relation.asInstanceOf[HadoopFsRelation]
    ofFacts(table, Footers.of(relation), relation.partitionSchema.fieldNames.toSet)
  }

  private def ofFacts(table: LogicalPlan, find: => Option[FileFacts], partitionNames: Set[String]): Option[Estimate] = {
    // Adaptive execution asks again after every stage.
    val facts = table.getTagValue(Estimates.Facts).getOrElse(find)
    table.setTagValue(Estimates.Facts, facts)
    facts.map { files =>
      val rows = files.rows.max(1)
      def factsOf(column: Attribute) = {
        val name = column.name.toLowerCase(Locale.ROOT)
        val span =
          files.spans.get(name).filter(_ => column.dataType.isInstanceOf[IntegralType] || column.dataType == DateType)
        // Values that take few bits cannot be many. Taking too few errs toward expecting a join to multiply rows.
        def encodable = math.pow(2, files.bitsPerValue.getOrElse(name, Estimates.UnknownBits))
        val distinct = if (partitionNames(column.name)) files.partitions.toDouble else span.fold(encodable)(_.width)
        ColumnFacts(rows, distinct.min(rows).max(1), span)
      }
      Estimate(rows, table.output.map(column => column.exprId -> factsOf(column)).toMap)
    }
  }

  private def renamed(input: Estimate, columns: Seq[NamedExpression]): Estimate =
    input.copy(columns = columns.flatMap(column => input.factsOf(column).map(column.exprId -> _)).toMap)

  private def grouped(aggregate: Aggregate, input: Estimate): Estimate = {
    val groups = input.distinct(aggregate.groupingExpressions)
    renamed(input, aggregate.aggregateExpressions).copy(rows = groups)
  }

  private def joined(join: Join, left: Estimate, right: Estimate): Estimate = {
    val inner = left.joined(right, join.condition.toList.flatMap(splitConjunctivePredicates))
    join.joinType match {
      case _: InnerLike => inner
      case LeftOuter => inner.copy(rows = inner.rows.max(left.rows))
      case RightOuter => inner.copy(rows = inner.rows.max(right.rows))
      case FullOuter => inner.copy(rows = inner.rows.max(left.rows + right.rows))
      case LeftSemi => left.copy(rows = left.rows.min(inner.rows))
      case _ => left
    }
  }
}

object Estimates {
  private val UnknownBits = 8.0
  private val Facts = TreeNodeTag[Option[FileFacts]]("stoker.footers")
  private val NoColumns = Map.empty[ExprId, ColumnFacts]

  private def measuredRows(plan: SparkPlan): Option[Double] =
    Some(plan)
      .collect { case stage: QueryStageExec => stage }
      .flatMap(_.computeStats())
      .flatMap(_.rowCount)
      .map(_.toDouble)

  /** The size of the tables that a plan reads, which costs no footer to know. */
  def inputBytes(plan: LogicalPlan): BigInt = plan
    .collectLeaves()
    .map {
      case IcebergTable(table) => table.bytes
      case leaf => leaf.stats.sizeInBytes
    }
    .sum
}
