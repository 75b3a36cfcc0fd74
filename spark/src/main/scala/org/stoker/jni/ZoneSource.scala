package org.stoker.jni

import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8
import java.time.zone.ZoneRules
import java.time.{DateTimeException, Instant, Year}

import org.apache.spark.sql.catalyst.util.DateTimeUtils

/** The engine asks it for each time zone that it meets, once a process. */
class ZoneSource {

  /**
   * Null for a name that Spark rejects. Otherwise 1 if the last 400 years repeat for ever and 0 if not, the first
   * offset, and then each transition and the offset after it, all in seconds.
   */
  def rulesOf(name: ByteBuffer): Array[Long] =
    try encode(DateTimeUtils.getZoneId(UTF_8.decode(name).toString).getRules)
    catch { case _: DateTimeException => null }

  private def encode(rules: ZoneRules): Array[Long] = {
    val beginning = Instant.parse("0001-01-01T00:00:00Z")
    val listed = rules.getTransitions
    val repeats = !listed.isEmpty && !rules.getTransitionRules.isEmpty
    // The cycle has a margin, so that it lies wholly after the transitions that follow no rule.
    val lastYear = if (repeats) listed.get(listed.size - 1).getDateTimeAfter.getYear + 403 else Year.MAX_VALUE
    val transitions = Iterator
      .iterate(rules.nextTransition(beginning))(previous => rules.nextTransition(previous.getInstant))
      .takeWhile(transition => transition != null && transition.getDateTimeAfter.getYear <= lastYear)
      .flatMap(transition => Seq(transition.toEpochSecond, transition.getOffsetAfter.getTotalSeconds.toLong))
    Array(if (repeats) 1L else 0L, rules.getOffset(beginning).getTotalSeconds.toLong) ++ transitions.toArray[Long]
  }
}
