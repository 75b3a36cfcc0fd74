package org.apache.spark.sql.execution.stoker.dialect

import java.util.Locale

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.analysis.{UnresolvedFunction, UnresolvedRelation}
import org.apache.spark.sql.catalyst.expressions.HiveHash
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.stoker.dialect.SqlText._

/** Puts the clauses that only Hive has into Spark's words. Two of them leave marks, which `complete` replaces. */
private final class HiveClauses(session: SparkSession, hasIntervals: Boolean) {
  import HiveClauses._

  def rewrite(original: SqlText): SqlText = {
    val steps = Seq[SqlText => SqlText](
      text => text.replace(Limit)(found => s"LIMIT ${found.group(2)} OFFSET ${found.group(1)}"),
      _.replace(DoublePrecision)(_ => "DOUBLE"),
      text =>
        if (text.groups(Analyze).isEmpty) text else text.replace(pattern("\\bFOR COLUMNS\\b"))(_ => "FOR ALL COLUMNS"),
      repeatedly(floors),
      samples,
      repeatedly(lateralViews),
      text => if (hasIntervals) repeatedly(computedIntervals)(intervals(text)) else text
    )
    steps.foldLeft(original)((text, step) => step(text))
  }

  /** For clauses that may lie inside one another. */
  private def repeatedly(step: SqlText => SqlText)(text: SqlText): SqlText =
    Iterator
      .iterate((text, step(text))) { case (_, last) => (last, step(last)) }
      .find(pair => pair._1 eq pair._2)
      .get
      ._2

  private def floors(text: SqlText): SqlText = text.edited(FloorUnit.findAllMatchIn(text.masked).flatMap { unit =>
    val open = text.opening(unit.start)
    val start = text.masked.lastIndexWhere(!_.isWhitespace, open - 1) + 1 - "floor".length
    Some(start).filter(text.masked.regionMatches(true, _, "floor", 0, "floor".length)).map { start =>
      Edit(start, unit.end, s"date_trunc('${unit.group(1)}', ${text.sql.substring(open + 1, unit.start)})")
    }
  })

  private def samples(text: SqlText): SqlText = text.edited(Sample.findAllMatchIn(text.masked).map { found =>
    val (table, bucket, buckets) = (text.group(found, 1), found.group(2).toInt, found.group(3).toInt)
    if (bucket < 1 || bucket > buckets) throw new DialectError(s"There is no bucket $bucket out of $buckets")
    val close = text.closing(found.end)
    val name = session.sessionState.sqlParser.parseTableIdentifier(table)
    def bucketColumns = session.sessionState.catalog
      .getTempViewOrPermanentTableMetadata(name)
      .bucketSpec
      .getOrElse(throw new DialectError(s"$table has no buckets, so TABLESAMPLE needs ON"))
      .bucketColumnNames
      .map(quoted)
      .mkString(", ")
    val keys = if (found.group(4) == null) bucketColumns else text.sql.substring(found.end, close)
    val alias = Alias.findPrefixMatchOf(text.masked.drop(close + 1))
    val called =
      alias.fold(quoted(name.table))(word => text.sql.substring(close + 1 + word.start(1), close + 1 + word.end))
    val filter = s"($HashMark($keys) & ${Int.MaxValue}) % $buckets = ${bucket - 1}"
    Edit(
      found.start,
      math.min(close + 1 + alias.fold(0)(_.end), text.sql.length),
      s"(SELECT * FROM $table $called WHERE $filter) $called")
  })

  /** Spark takes lateral views only after all joins. So their source is joined with a mark that has them. */
  private def lateralViews(text: SqlText): SqlText =
    text.edited(LateralView.findAllMatchIn(text.masked).flatMap { found =>
      val from = text.opening(found.start) + 1
      val (before, after) = (text.outermost(from, found.start), text.outermost(found.start, text.closing(found.start)))
      for {
        views <- ViewsBeforeJoin.findPrefixMatchOf(after)
        source <- SourceStart.findAllMatchIn(before).toList.lastOption
        if source.group(1) == null
      } yield {
        val (start, end) = (from + source.end, found.start + views.end)
        val mark = s"(SELECT 1 FROM $LateralMark ${text.sql.substring(found.start, end)}) $LateralMark"
        Edit(start, end, s" (${text.sql.substring(start, found.start)} JOIN $mark)")
      }
    })

  private def intervals(text: SqlText): SqlText = text.replace(Interval) { found =>
    if (found.group(1) != null) text.group(found, 0)
    else {
      val value = Option(text.group(found, 2)).getOrElse(text.group(found, 3)).replaceAll("['\"]", "")
      s"INTERVAL '$value' ${found.group(4).replaceAll("(?i)S\\b", "")}"
    }
  }

  private def computedIntervals(text: SqlText): SqlText =
    text.edited(ComputedInterval.findAllMatchIn(text.masked).flatMap { found =>
      val close = text.closing(found.end)
      UnitAfter.findPrefixMatchOf(text.masked.drop(close + 1)).map { unit =>
        val amount = text.sql.substring(found.end, close)
        val one = unit.group(1).toUpperCase(Locale.ROOT)
        Edit(found.start, close + 1 + unit.end, s"(INTERVAL '1' $one * ($amount))")
      }
    })
}

private[dialect] object HiveClauses {
  private val LateralMark = "stoker_lateral_views"
  private val HashMark = "stoker_hive_hash"

  private val Units = "YEAR|MONTH|DAY|HOUR|MINUTE|SECOND"
  private val JoinWords = "JOIN|INNER|CROSS|LEFT|RIGHT|FULL|ON"
  private val ClauseWords =
    "WHERE|GROUP|HAVING|WINDOW|ORDER|SORT|CLUSTER|DISTRIBUTE|LIMIT|LATERAL|UNION|EXCEPT|INTERSECT|MINUS|INSERT|SELECT"

  private val Limit = pattern("\\bLIMIT (\\d++)~,~(\\d++)")
  private val DoublePrecision = pattern("\\bDOUBLE PRECISION\\b")
  private val Analyze = pattern("ANALYZE .*\\bFOR COLUMNS")
  private val FloorUnit = pattern(s"\\bTO ($Units|QUARTER|WEEK)S?~\\)")
  private val Sample = pattern(s"(?<![\\w`.])($Name) TABLESAMPLE~\\(~BUCKET (\\d{1,9}) OUT OF (\\d{1,9})( ON\\b)?")
  private val Alias = pattern(s"~(?:AS )?(?!(?:$JoinWords|$ClauseWords)\\b)($Word)")
  private val LateralView = pattern("\\bLATERAL VIEW\\b")
  private val ViewsBeforeJoin =
    pattern(s"(?:~LATERAL VIEW (?:OUTER )?$Name~\\(~\\)~$Word(?: AS $Word(?:~,~$Word)*+)?)++(?= (?:$JoinWords)\\b)")
  // After the last two, there is no single source that the views could belong to.
  private val SourceStart = pattern("\\b(?:FROM|JOIN)\\b|,|\\b(ON|LATERAL)\\b")
  // One that has its keyword, to be left as it is, or else a value and its unit.
  private val Interval =
    pattern(
      s"(\\bINTERVAL\\b~(?:[-+]?~(?:[\\d.]++|$Str) (?:$Units|WEEK)S?\\b~)++)|" +
        s"(?:(?<![\\w.`)])(\\d++(?=\\s)|$Str)|(?<=[-+]\\s{0,9})\\(~(\\d++|$Str)~\\))" +
        s"~((?:$Units)S?(?: TO (?:$Units)S?)?)\\b")
  private val ComputedInterval = pattern("\\bINTERVAL~\\(")
  private val UnitAfter = pattern(s"~($Units)S?\\b")

  /** The marks are also in the text that a view keeps. */
  def complete(parsed: LogicalPlan, text: SqlText): LogicalPlan =
    if (!Seq(LateralMark, HashMark).exists(text.masked.contains)) parsed
    else {
      val joined = Parsed.rewritePlans(parsed) {
        case Join(source, SubqueryAlias(alias, Project(_, views)), _, _, _) if alias.name == LateralMark =>
          views.transformUp { case mark: UnresolvedRelation if mark.tableName == LateralMark => source }
      }
      Parsed.rewriteExpressions(joined) {
        case call: UnresolvedFunction if call.nameParts == Seq(HashMark) => HiveHash(call.arguments)
      }
    }
}
