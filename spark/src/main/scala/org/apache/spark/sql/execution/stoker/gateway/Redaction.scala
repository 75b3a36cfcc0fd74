package org.apache.spark.sql.execution.stoker.gateway

import org.apache.spark.sql.execution.stoker.dialect.SqlText

/** A statement as logs and pages show it. If it speaks of a password or the like, none of its values are shown. */
private final class Redaction(sql: String) {
  private val isSensitive = Redaction.Sensitive.findFirstIn(sql).nonEmpty

  val statement: String = {
    val shown = if (isSensitive) Redaction.SetValue.replaceFirstIn(new SqlText(sql).withoutValues, "$1***") else sql
    shown.take(Redaction.Longest)
  }

  /** An error quotes the statement. */
  def error(message: String): String =
    if (!isSensitive) message else Redaction.Condition.findPrefixOf(message).getOrElse("The message is withheld")
}

private object Redaction {
  private val Longest = 100000
  private val Sensitive =
    "(?i)passw|passphrase|pwd|secret|token|credential|(access|account|api|private).?key|aes_|identified".r
  private val SetValue = "(?is)^(\\s*SET\\b[^=]*=).*".r
  private val Condition = "\\[[A-Z_.0-9]+]".r
}
