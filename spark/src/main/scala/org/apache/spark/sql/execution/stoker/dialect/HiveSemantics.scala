package org.apache.spark.sql.execution.stoker.dialect

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{StddevPop, StddevSamp, VariancePop, VarianceSamp}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, View}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.types._

/** Where Hive 2.3 gives another answer than Spark, and no setting of Spark's changes that. The types stay. */
private[dialect] object HiveSemantics extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan =
    if (HiveDialect.chosen.contains(HiveDialect.Hive)) rewrite(plan) else plan

  /** A date plus some days is a timestamp. */
  def withWholeIntervals(parsed: LogicalPlan): LogicalPlan = Parsed.rewriteExpressions(parsed) {
    case Literal(value, _: DayTimeIntervalType) => Literal(value, DayTimeIntervalType())
  }

  // A view has been analyzed in its own dialect.
  private def rewrite(plan: LogicalPlan): LogicalPlan =
    if (plan.analyzed || plan.isInstanceOf[View]) plan else plan.mapChildren(rewrite).mapExpressions(rewrite)

  // A plan may be analyzed again, as a part of another.
  private def rewrite(expression: Expression): Expression = expression match {
    case done if done.getTagValue(Rewritten).nonEmpty => done
    case _ =>
      val inner = expression.mapChildren(rewrite)
      if (!inner.resolved || !hiveForm.isDefinedAt(inner)) inner
      else {
        val result = hiveForm(inner)
        result.setTagValue(Rewritten, ())
        result
      }
  }

  private val Rewritten = TreeNodeTag[Unit]("in Hive's form")

  private val hiveForm: PartialFunction[Expression, Expression] = {
    case root: Sqrt if root.deterministic => If(LessThan(root.child, Literal(0.0)), Literal(null, DoubleType), root)
    case root: Sqrt => NaNvl(root, Literal(null, DoubleType))
    case hash: Murmur3Hash => HiveHash(hash.children)
    case extreme @ (_: Greatest | _: Least) if extreme.deterministic =>
      If(extreme.children.map(IsNull(_): Expression).reduce(Or), Literal(null, extreme.dataType), extreme)
    case sum: AddMonths => If(EqualTo(sum.startDate, LastDay(sum.startDate)), LastDay(sum), sum)
    case deviation: StddevSamp if deviation.prettyName != "stddev_samp" => StddevPop(deviation.child)
    case variance: VarianceSamp if variance.prettyName != "var_samp" => VariancePop(variance.child)
    case cast: Cast if cast.child.dataType == StringType && cast.dataType == BooleanType =>
      GreaterThan(Length(cast.child), Literal(0))
    case cast: Cast if cast.child.dataType.isInstanceOf[IntegralType] && cast.dataType == TimestampType =>
      MillisToTimestamp(cast.child)
    // Spark would cut '1.5' to the other side's integer.
    case comparison: BinaryComparison if comparison.children.exists(isCoercedText) =>
      comparison.withNewChildren(comparison.children.map { side =>
        Cast(if (isCoercedText(side)) side.children.head else side, DoubleType, Some(conf.sessionLocalTimeZone))
      })
  }

  private def isCoercedText(side: Expression) = side match {
    case cast: Cast =>
      cast.child.dataType == StringType && cast.dataType
        .isInstanceOf[IntegralType] && cast.getTagValue(Cast.USER_SPECIFIED_CAST).isEmpty
    case _ => false
  }
}

/** The settings that make Spark behave as Hive does. One that the user has set stays. */
private final class HiveDefaults(session: SparkSession) {
  private val Values = Transactional.settings(session) ++ Map(
    "spark.sql.ansi.enabled" -> "false",
    "spark.sql.legacy.createHiveTableByDefault" -> "true",
    "spark.sql.legacy.timeParserPolicy" -> "LEGACY",
    "spark.sql.mapKeyDedupPolicy" -> "LAST_WIN",
    "spark.sql.sources.partitionOverwriteMode" -> "dynamic",
    "spark.sql.storeAssignmentPolicy" -> "LEGACY"
  )

  private var applied = Set.empty[String]

  /** Before each statement, since RESET may have taken them away. */
  def follow(isHive: Boolean): Unit = synchronized {
    val conf = session.sessionState.conf
    if (isHive) {
      for ((key, value) <- Values if !conf.contains(key)) {
        conf.setConfString(key, value)
        applied += key
      }
    } else {
      applied.filter(key => conf.getConfString(key, "") == Values(key)).foreach(conf.unsetConf)
      applied = Set.empty
    }
  }

  /** Until the next statement. */
  def suspend(key: String): Unit = synchronized {
    val conf = session.sessionState.conf
    if (applied(key) && conf.getConfString(key, "") == Values(key)) conf.unsetConf(key)
  }
}
