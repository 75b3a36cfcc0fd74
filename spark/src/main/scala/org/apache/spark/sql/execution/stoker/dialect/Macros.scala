package org.apache.spark.sql.execution.stoker.dialect

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, Cast, Expression}
import org.apache.spark.sql.catalyst.plans.logical.Project
import org.apache.spark.sql.execution.stoker.dialect.SqlText.{Word, quoted, unquoted}

private[dialect] object Macros {
  private val Parameter = new Syntax(s"($Word) (.+)")

  /** Takes what follows the parenthesis after the name. The body is resolved now, as Hive does it. */
  def create(steps: Steps, word: String, rest: SqlText): Unit = {
    val (name, close) = (unquoted(word), rest.closing(0))
    val list = new SqlText(rest.sql.take(close))
    val declared = if (list.masked.trim.isEmpty) Nil else list.items.map(new SqlText(_))
    val columns = declared.map {
      case Parameter(parameter, dataType) => s"CAST(NULL AS $dataType) AS ${quoted(unquoted(parameter))}"
      case other => throw new DialectError(s"The parameter ${other.sql.trim} needs a name and a type")
    }
    val written = new SqlText(rest.sql.drop(close + 1)).groups(SqlText.pattern("(.*)")).get.head
    val (body, parameters) =
      steps.analyze(s"SELECT ($written) AS body FROM (SELECT ${(columns :+ "1").mkString(", ")})") match {
        case Project(Seq(result: Alias), source) if result.references.subsetOf(source.outputSet) =>
          (result.child, source.output.init)
        case _ => throw new DialectError(s"The body of $name must be an expression of its parameters")
      }
    val zone = Some(steps.session.sessionState.conf.sessionLocalTimeZone)
    val expand = (arguments: Seq[Expression]) => {
      if (arguments.size != parameters.size)
        throw new DialectError(s"The macro $name takes ${parameters.size} arguments")
      val values = parameters
        .zip(arguments)
        .map { case (parameter, value) => parameter.exprId -> Cast(value, parameter.dataType, zone) }
        .toMap
      body.transformUp { case parameter: Attribute => values.getOrElse(parameter.exprId, parameter) }
    }
    steps.session.sessionState.functionRegistry.createOrReplaceTempFunction(name, expand, "scala_udf")
  }
}
