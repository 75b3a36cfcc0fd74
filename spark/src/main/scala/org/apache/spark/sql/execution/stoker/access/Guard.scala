package org.apache.spark.sql.execution.stoker.access

import java.util.Locale

import scala.collection.JavaConverters._

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.TableIdentifier
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.CommandExecutionMode
import org.apache.spark.sql.execution.stoker.dialect.Scratch
import org.apache.spark.sql.internal.VariableSubstitution
import org.apache.spark.util.Utils
import org.stoker.access.Privilege.{Code, See}
import org.stoker.access.Resource.{Engine, Location, Named}
import org.stoker.access.{Authorizer, Privilege, Resource}

final case class Identity(user: String, groups: Seq[String])

final class AccessDenied(reason: String) extends RuntimeException(s"[PERMISSION_DENIED] $reason")

/** Asks the authorizer for one user. Each `require` throws AccessDenied. */
final class Guard(val session: SparkSession, identity: Identity, authorizer: Authorizer, isShared: Boolean) {
  import Guard._

  def shows(catalog: String, database: String, table: Option[String], column: Option[String]): Boolean =
    allows(See, named(catalog, database, table, column))

  def require(privilege: Privilege, resource: Named): Unit = if (!allows(privilege, resource)) {
    val name =
      (Seq(resource.catalog).filter(_ != SessionCatalog) ++ Seq(resource.database) ++ resource.table).mkString(".")
    deny(s"lacks ${privilege.name} on ${resource.column.fold("")(column => s"the column $column of ")}$name")
  }

  def require(privilege: Privilege, table: TableIdentifier): Unit = require(privilege, resourceOf(table))

  def resourceOf(table: TableIdentifier): Named =
    named(
      SessionCatalog,
      table.database.getOrElse(session.sessionState.catalog.getCurrentDatabase),
      Some(table.table),
      None)

  def requirePath(privilege: Privilege, text: String): Unit = {
    // Spark expands a pattern later, and takes a relative path from one of several folders.
    val path = Locations.qualified(text, session.sparkContext.hadoopConfiguration)
    val isVague = !new Path(text).isAbsolute || text.exists("*?[{\\".contains(_))
    if (isVague && authorizer != NoCode) deny(s"may give only a whole path, without a pattern, and not $text")
    if (Scratch.isScratch(path)) {
      if (!Locations.contains(Scratch.folderOf(session).toString, path)) deny("may not use another session's files")
    } else if (!allows(privilege, Location(path))) deny(s"lacks ${privilege.name} on the path $path")
  }

  def requireCode(purpose: String): Unit = if (!allows(Code, Engine)) {
    val reason = if (authorizer == NoCode) ", since the engine is open to all" else ""
    deny(s"lacks the privilege code for $purpose$reason")
  }

  /** A variable may stand for any setting, property or variable of the environment, and for another variable. */
  def checkVariables(sql: String): Unit = if (sql.contains("${")) {
    val (conf, expanded) = (session.sparkContext.getConf, new VariableSubstitution().substitute(sql))
    val all = conf.getAll.toSeq ++ sys.env ++ sys.props
    val secrets = all.diff(Utils.redact(conf, all)).map(_._2).filter(_.length >= ShortestSecret)
    if (secrets.exists(secret => expanded.contains(secret) && !sql.contains(secret))) requireCode("reading a secret")
  }

  def requireOwnEngine(purpose: String): Unit =
    if (isShared) deny(s"cannot have $purpose in an engine that is open to all")

  def checkSetting(key: String): Unit = if (LoadsCodeOrFiles.pattern.matcher(key).matches) requireCode(s"setting $key")

  private def allows(privilege: Privilege, resource: Resource) =
    authorizer.allows(identity.user, identity.groups.asJava, privilege, resource)

  private def deny(reason: String): Nothing = throw new AccessDenied(s"${identity.user} $reason")
}

object Guard {
  val SessionCatalog = "spark_catalog"

  // A shorter one would be met by chance.
  private val ShortestSecret = 6

  // A session's settings go into the Hadoop configuration of its queries too.
  private val LoadsCodeOrFiles =
    ("(?is)(fs|dfs|hadoop|io|javax|spark\\.hadoop|spark\\.sql\\.catalog)\\..*|" +
      ".*\\.redaction\\..*|.*RejectsSparkCoreConfs|" +
      ".*\\..*(class|classes|impl|providers?|factory|dir|path|location|url|uris?|\\.file)").r

  private val ofThread = ThreadLocal.withInitial[Option[Guard]](() => None)

  def current: Option[Guard] = ofThread.get

  def during[T](guard: Option[Guard])(body: => T): T = {
    val earlier = current
    ofThread.set(guard)
    try body
    finally ofThread.set(earlier)
  }

  /** The statement's plan, not yet run, if the thread's guard lets it pass. */
  def analyze(session: SparkSession, sql: String): LogicalPlan = {
    current.foreach(_.checkVariables(sql))
    analyze(session, session.sessionState.sqlParser.parsePlan(sql))
  }

  def analyze(session: SparkSession, parsed: LogicalPlan): LogicalPlan = {
    val inspection = current.map(new Inspection(_))
    inspection.foreach(_.checkParsed(parsed))
    val plan = session.sessionState.executePlan(parsed, CommandExecutionMode.SKIP).analyzed
    inspection.foreach(_.check(plan))
    plan
  }

  private[access] def named(catalog: String, database: String, table: Option[String], column: Option[String]): Named = {
    def lower(name: String) = name.toLowerCase(Locale.ROOT)
    Named(lower(catalog), lower(database), table.map(lower), column.map(lower))
  }
}
