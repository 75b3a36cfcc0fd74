package org.apache.spark.sql.execution.stoker.verify

import java.time.Instant

import scala.collection.mutable

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{AnalysisHelper, LogicalPlan, Sample}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.util.DateTimeUtils
import org.apache.spark.sql.types.TimestampType

/**
 * Gives all runs one clock and the first run's seeds. A seed that Spark drew looks like one that the job chose, so the
 * nth seed to appear becomes the first run's nth, which for a chosen one is no change.
 */
final class SameChance(earlier: Option[Circumstances]) extends Rule[LogicalPlan] {
  private val earlierSeeds = earlier.toSeq.flatMap(_.seeds).map(_.toLong)
  private val replacements = mutable.LinkedHashMap.empty[Long, Long]

  val clock: Instant = earlier.fold(Instant.now())(first => Instant.parse(first.clock))

  def seeds: Seq[Long] = synchronized(replacements.values.toList)

  override def apply(plan: LogicalPlan): LogicalPlan = AnalysisHelper.allowInvokingTransformsInAnalyzer {
    if (!plan.resolved) plan
    else plan.transformUpWithSubqueries { case node => withSeed(node).transformExpressionsUp(fixed) }
  }

  // By position, since the class's fields differ between Spark's versions.
  private def withSeed(plan: LogicalPlan) = plan match {
    case sample: Sample =>
      sample.makeCopy(sample.productIterator.toArray.map {
        case seed: Long => Long.box(replaced(seed))
        case Some(seed: Long) => Some(replaced(seed))
        case other => other.asInstanceOf[AnyRef]
      })
    case _ => plan
  }

  private val fixed: PartialFunction[Expression, Expression] = {
    case _: CurrentTimestamp | _: Now => now
    case local: TimeZoneAwareExpression if local.prettyName.matches("current_date|current_time|localtimestamp") =>
      val zone = local.timeZoneId
      if (local.prettyName != "current_time") Cast(now, local.dataType, zone)
      else Cast(DateFormatClass(now, Literal("HH:mm:ss.SSSSSS"), zone), local.dataType, zone)
    case random: ExpressionWithRandomSeed if random.seedExpression.foldable =>
      Option(random.seedExpression.eval()).collect { case seed: Number => seed.longValue }.fold[Expression](random) {
        seed => if (replaced(seed) == seed) random else random.withNewSeed(replaced(seed))
      }
  }

  private def now = Literal(DateTimeUtils.instantToMicros(clock), TimestampType)

  // A plan may be analyzed again, with its seeds replaced already.
  private def replaced(seed: Long): Long = synchronized {
    if (!replacements.contains(seed) && replacements.values.exists(_ == seed)) seed
    else replacements.getOrElseUpdate(seed, earlierSeeds.lift(replacements.size).getOrElse(seed))
  }
}
