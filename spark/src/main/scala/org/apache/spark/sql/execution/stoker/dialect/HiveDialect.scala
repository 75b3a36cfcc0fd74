package org.apache.spark.sql.execution.stoker.dialect

import java.lang.reflect.{InvocationHandler, Method, Proxy}
import java.util.Locale

import org.apache.spark.sql.catalyst.parser.{ParseException, ParserInterface}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.stoker.{Delegation, Settings}
import org.apache.spark.sql.internal.{SQLConf, VariableSubstitution}
import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}

object HiveDialect {
  val Spark = "spark"
  val Mixed = "mixed"
  val Hive = "hive"

  // As an entry of Spark's, SET checks its value and a view keeps it.
  private val entry = SQLConf
    .buildConf(Settings.Dialect)
    .doc("spark, mixed or hive")
    .stringConf
    .transform(_.trim.toLowerCase(Locale.ROOT))
    .checkValues(Set(Spark, Mixed, Hive))
    .createOptional

  def inject(extensions: SparkSessionExtensions): Unit = {
    extensions.injectParser { (session, parser) =>
      val chain = new ParserChain(session, parser)
      Proxy
        .newProxyInstance(getClass.getClassLoader, Array(classOf[ParserInterface]), chain)
        .asInstanceOf[ParserInterface]
    }
    extensions.injectResolutionRule(_ => HiveFunctions.Resolve)
    extensions.injectPostHocResolutionRule(_ => HiveSemantics)
  }

  /** That of the view which is being read, or else the session's. */
  private[dialect] def chosen: Option[String] = SQLConf.get.getConf(entry)

  private[dialect] def of(session: SparkSession): String = session.sessionState.conf.getConf(entry).getOrElse(Spark)
}

/** Stands before the session's parser. It gives that the statements of Hive's in words that Spark has. */
private final class ParserChain(session: SparkSession, parser: ParserInterface) extends InvocationHandler {
  import HiveDialect._

  private val Statements = Set("parsePlan", "parsePlanWithParameters", "parseQuery")

  private lazy val defaults = new HiveDefaults(session)
  private lazy val temporaryTables = new TemporaryTables(session)
  private var hasLeftSpark = false

  override def invoke(proxy: AnyRef, method: Method, arguments: Array[AnyRef]): AnyRef =
    if (!Statements(method.getName)) Delegation.call(parser, method, arguments)
    else {
      def parse(sql: String) = Delegation.call(parser, method, sql +: arguments.tail).asInstanceOf[LogicalPlan]
      val (sql, own) = (arguments.head.toString, of(session))
      hasLeftSpark ||= own != Spark
      if (hasLeftSpark) defaults.follow(own == Hive)
      // A view that Hive has made says nothing of its dialect.
      (if (method.getName == "parseQuery") chosen.getOrElse(if (own == Spark) Spark else Mixed) else own) match {
        case Spark => parse(sql)
        case dialect =>
          HiveFunctions.mark(translate(sql, dialect == Hive, method.getName != "parseQuery", parse), session)
      }
    }

  private def translate(
      sql: String,
      isHive: Boolean,
      isStatement: Boolean,
      parse: String => LogicalPlan): LogicalPlan = {
    val written = new SqlText(new VariableSubstitution().substitute(sql))
    val text = if (isStatement) temporaryTables.unqualified(written) else written
    def rewritten(hasIntervals: Boolean) = {
      val clauses = new HiveClauses(session, hasIntervals)
      clauses.complete(parse(clauses.rewrite(text).sql))
    }
    def statement = if (isStatement) HiveStatements.parse(text, temporaryTables) else None
    HiveStatements.setting(text).map(parse).orElse(temporaryTables.intercept(text).filter(_ => isStatement)).getOrElse {
      if (isHive) statement.getOrElse(HiveSemantics.withWholeIntervals(rewritten(hasIntervals = true)))
      else {
        // Spark reads the unit of `d + 1 DAY` as an alias, which it remains wherever it can be one.
        try parse(text.sql)
        catch {
          case refusal: ParseException =>
            def attempt(hasIntervals: Boolean) =
              try Some(rewritten(hasIntervals))
              catch { case _: ParseException => None }
            statement.orElse(attempt(false)).orElse(attempt(true)).getOrElse(throw refusal)
        }
      }
    }
  }
}
