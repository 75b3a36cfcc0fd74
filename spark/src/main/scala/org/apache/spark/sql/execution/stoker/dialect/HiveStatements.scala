package org.apache.spark.sql.execution.stoker.dialect

import java.util.Locale

import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeReference}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.command.LeafRunnableCommand
import org.apache.spark.sql.execution.stoker.dialect.SqlText.{Name, Str, Word}
import org.apache.spark.sql.types.StringType
import org.apache.spark.sql.{Row, SparkSession}

final class DialectError(message: String) extends RuntimeException(message)

/** The statements that Spark has nothing like. */
private[dialect] object HiveStatements {
  private val Partition = "(?:~PARTITION~\\((.*)\\))?"
  private val Alter = s"ALTER TABLE ($Name)"

  private val Refused = new Syntax(
    "(GRANT|REVOKE|(?:CREATE|DROP|SET) ROLE(?= \\w++$)|(?:UN)?LOCK|" +
      "SHOW (?:GRANT|ROLES?|CURRENT ROLES|PRINCIPALS|LOCKS))\\b.*")
  private val SetHiveConf = new Syntax("SET hiveconf:(.*)")
  private val Verbatim = new Syntax("(?:SET (?!VAR(?:IABLE)? |ROLE \\w++$)|RESET\\b|ADD |LIST ).*")
  private val CreateTemporary = new Syntax(
    s"CREATE TEMPORARY (?:EXTERNAL )?TABLE (IF NOT EXISTS )?($Name)(?!.*\\bUSING (?:\\w|\\.)++~(?:OPTIONS\\b|$$))(.*)")
  private val CreateMacro = new Syntax(s"CREATE TEMPORARY MACRO ($Word)~\\((.*)")
  private val DropMacro = new Syntax("DROP TEMPORARY MACRO (.*)")
  private val DropPartitions = new Syntax(
    s"$Alter DROP (?:IF EXISTS )?(PARTITION~\\(.*[<>!].*\\))(?: IGNORE PROTECTION)?( PURGE)?")
  private val AddColumns = new Syntax(s"$Alter (ADD COLUMNS~\\(.*\\))~(CASCADE|RESTRICT)")
  private val ChangeColumn = new Syntax(
    s"$Alter CHANGE (?:COLUMN )?+($Word) (?!(?:SET|DROP) (?:DEFAULT|NOT)\\b|AFTER $Word$$)($Word) (?!$Str)(.+?)" +
      s"(?: COMMENT~($Str))?(?: (FIRST)| AFTER ($Word))?(?: (CASCADE|RESTRICT))?")
  private val Concatenate = new Syntax(s"$Alter$Partition~CONCATENATE")
  private val Check = new Syntax(s"MSCK TABLE ($Name)")
  private val Export = new Syntax(s"EXPORT TABLE ($Name)$Partition~TO~($Str)")
  private val Import = new Syntax(s"IMPORT(?: (EXTERNAL )?TABLE ($Name)$Partition)?~FROM~($Str)(?:~LOCATION~($Str))?")
  private val CreateWithKeys = new Syntax(
    s"CREATE (?:EXTERNAL )?TABLE (IF NOT EXISTS )?($Name)~\\(.*\\bDISABLE NOVALIDATE\\b.*")
  private val AddKey = new Syntax(s"$Alter ADD (CONSTRAINT .*\\bDISABLE NOVALIDATE\\b.*)")
  private val DropKey = new Syntax(s"$Alter DROP CONSTRAINT ($Word)")

  /** These are not made of SQL's words, so no clause is looked for in them. */
  def setting(text: SqlText): Option[String] = Some(text).collect {
    case SetHiveConf(rest) => s"SET $rest"
    case Verbatim() => text.sql
  }

  /** Spark's parser takes these, and Spark then refuses them for a table of plain files. */
  def sparkOnlyParses(text: SqlText): Boolean = text match {
    case ChangeColumn(_, old, name, _*) => SqlText.unquoted(old).equalsIgnoreCase(SqlText.unquoted(name))
    case DropKey(_*) | AddKey(_*) => true
    case _ => false
  }

  def parse(text: SqlText, session: SparkSession, temporary: TemporaryTables): Option[LogicalPlan] =
    Some(text).collect {
      case Refused(name) =>
        val reason =
          if (name.matches("(?i).*LOCKS?")) "Spark takes no locks" else "the gateway's rules file gives the rights"
        throw new DialectError(s"${name.toUpperCase(Locale.ROOT)} is not supported: $reason")
      case CreateTemporary(ifAbsent, name, rest) =>
        HiveCommand.of("CREATE TEMPORARY TABLE")(temporary.create(_, name, rest, ifAbsent != null))
      case CreateMacro(name, rest) =>
        HiveCommand.of("CREATE TEMPORARY MACRO")(Macros.create(_, name, new SqlText(rest)))
      case DropMacro(rest) => HiveCommand.of("DROP TEMPORARY MACRO")(_.run(s"DROP TEMPORARY FUNCTION $rest"))
      case DropPartitions(table, ranges, purge) =>
        HiveCommand.of("DROP PARTITION")(new Partitions(_, table).dropWhere(new SqlText(ranges), purge != null))
      case AddColumns(table, clause, reach) => HiveCommand.of("ADD COLUMNS")(new Columns(_, table).add(clause, reach))
      case ChangeColumn(table, old, name, dataType, comment, first, after, reach)
          if new Steps(session).isPlain(table) =>
        val place = Option(after).map(Some(_)).orElse(Option(first).map(_ => None))
        HiveCommand.of("CHANGE COLUMN")(
          new Columns(_, table).change(old, name, dataType, Option(comment), place, reach))
      case Concatenate(table, spec) => HiveCommand.of("CONCATENATE")(new Partitions(_, table).concatenate(Option(spec)))
      case Check(table) =>
        HiveCommand(
          "MSCK",
          Seq(AttributeReference("result", StringType)()),
          new Partitions(_, table).check().map(Row(_)))
      case Export(table, spec, folder) =>
        HiveCommand.of("EXPORT")(steps => new Dump(steps, steps.textOf(folder)).write(table, Option(spec)))
      case Import(external, table, spec, folder, location) =>
        HiveCommand.of("IMPORT") { steps =>
          new Dump(steps, steps.textOf(folder))
            .restore(Option(table), Option(spec), external != null, Option(location).map(steps.textOf))
        }
      case CreateWithKeys(ifAbsent, table) =>
        HiveCommand.of("CREATE TABLE")(Constraints.createTable(_, text, table, ifAbsent != null))
      case AddKey(table, constraint) if new Steps(session).isPlain(table) =>
        HiveCommand.of("ADD CONSTRAINT")(Constraints.add(_, table, constraint))
      case DropKey(table, name) if new Steps(session).isPlain(table) =>
        HiveCommand.of("DROP CONSTRAINT")(Constraints.drop(_, table, name))
    }
}

private final case class HiveCommand(title: String, override val output: Seq[Attribute], body: Steps => Seq[Row])
    extends LeafRunnableCommand {
  override def run(session: SparkSession): Seq[Row] = body(new Steps(session))
  override protected def stringArgs: Iterator[Any] = Iterator(title)
}

private object HiveCommand {
  def of(title: String)(body: Steps => Unit): HiveCommand = HiveCommand(title, Nil, body.andThen(_ => Nil))
}
