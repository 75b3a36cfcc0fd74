package org.apache.spark.sql.execution.stoker.dialect

import scala.util.matching.Regex
import scala.util.matching.Regex.Match

import org.apache.spark.sql.catalyst.expressions.Literal

/**
 * A statement in which patterns can be looked for. They see `masked`, which has the same length, but in which comments
 * are blank and the insides of quotes are underscores. So a pattern never matches a user's text.
 */
final class SqlText(val sql: String) {
  import SqlText._

  val masked: String = replaceQuoted { part =>
    if (isComment(part)) " " * part.length else s"${part.head}${"_" * (part.length - 2)}${part.last}".take(part.length)
  }

  /** Without its comments, and with `'***'` for each string. */
  def withoutValues: String =
    replaceQuoted(part => if (isComment(part)) " " else if (part.head == '`') part else "'***'")

  /** The groups, as the statement has them, if the pattern matches all of it. One that is left out is null. */
  def groups(pattern: Regex): Option[List[String]] = {
    val matcher = pattern.pattern.matcher(masked).region(masked.indexWhere(!_.isWhitespace).max(0), end)
    if (!matcher.matches) None
    else Some(List.tabulate(matcher.groupCount)(index => slice(matcher.start(index + 1), matcher.end(index + 1))))
  }

  def group(found: Match, index: Int): String = slice(found.start(index), found.end(index))

  /** Each edit replaces a range. One that overlaps an earlier is left out. */
  def edited(edits: Iterator[Edit]): SqlText = {
    val result = new StringBuilder
    val copied = edits.foldLeft(0) { (position, edit) =>
      if (edit.start < position) position
      else {
        result ++= sql.substring(position, edit.start) ++= edit.text
        edit.end
      }
    }
    if (copied == 0) this else new SqlText(result.append(sql.substring(copied)).toString)
  }

  def replace(pattern: Regex)(replacement: Match => String): SqlText =
    edited(pattern.findAllMatchIn(masked).map(found => Edit(found.start, found.end, replacement(found))))

  /** Of the parenthesis that closes the one which is open at that place, or the end of the statement. */
  def closing(from: Int): Int = unmatched(from until end, '(', ')').getOrElse(end)

  /** Of the parenthesis that is open at that place, or -1. */
  def opening(before: Int): Int = unmatched(before - 1 to 0 by -1, ')', '(').getOrElse(-1)

  /** The range of `masked` with all that is in parentheses blanked. */
  def outermost(from: Int, until: Int): String = {
    var depth = 0
    masked.substring(from, until).map { character =>
      if (character == ')') depth -= 1
      val shown = if (depth > 0) ' ' else character
      if (character == '(') depth += 1
      shown
    }
  }

  /** At the commas that are not in parentheses. */
  def items: List[String] = {
    val commas = outermost(0, sql.length).zipWithIndex.collect { case (',', index) => index }.toList
    (-1 :: commas).zip(commas :+ sql.length).map { case (before, after) => sql.substring(before + 1, after) }
  }

  private def end = masked.lastIndexWhere(character => !character.isWhitespace && character != ';') + 1
  private def slice(start: Int, end: Int) = if (start < 0) null else sql.substring(start, end)
  private def replaceQuoted(change: String => String) =
    Quoted.replaceAllIn(sql, found => Regex.quoteReplacement(change(found.matched)))

  private def unmatched(places: Range, deeper: Char, shallower: Char): Option[Int] = {
    var depth = 0
    places.find { place =>
      if (masked(place) == deeper) depth += 1 else if (masked(place) == shallower) depth -= 1
      depth < 0
    }
  }
}

object SqlText {
  final case class Edit(start: Int, end: Int, text: String)

  val Word = "(?:\\w++|`[^`]*+`(?:`[^`]*+`)*+)"
  val Name = s"$Word(?:\\s*+\\.\\s*+$Word)*+"
  val Str = "(?:'[^']*+'|\"[^\"]*+\")"

  // One that is not closed reaches to the end.
  private val Quoted = Seq(
    "--[^\\r\\n]*+",
    "/\\*.*?(?:\\*/|$)",
    "`[^`]*+`?",
    "(?<=\\b[rR])'[^']*+'?",
    "'(?:[^'\\\\]++|\\\\.)*+'?",
    "\"(?:[^\"\\\\]++|\\\\.)*+\"?").mkString("(?s)", "|", "").r

  /** Ignores case. A space stands for any white space, and a tilde for any or none. */
  def pattern(text: String): Regex = ("(?is)" + text.replace(" ", "\\s++").replace("~", "\\s*+")).r

  def quoted(name: String): String = "`" + name.replace("`", "``") + "`"
  def unquoted(word: String): String =
    if (word.startsWith("`")) word.slice(1, word.length - 1).replace("``", "`") else word
  def literal(value: String): String = Literal(value).sql

  private def isComment(part: String) = part.startsWith("--") || part.startsWith("/*")
}

/** Matches a whole statement: `case Syntax(groups) =>`. */
private[dialect] final class Syntax(text: String) {
  private val regex = SqlText.pattern(text)

  def unapplySeq(statement: SqlText): Option[List[String]] = statement.groups(regex)
}
