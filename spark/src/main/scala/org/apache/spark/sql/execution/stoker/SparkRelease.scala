package org.apache.spark.sql.execution.stoker

import org.apache.spark.SPARK_VERSION
import org.apache.spark.util.VersionUtils

/** For what a release computes otherwise. What it declares otherwise is in the shims. */
object SparkRelease {
  private val (major, minor) = VersionUtils.majorMinorVersion(SPARK_VERSION)

  val isFrom34: Boolean = isFrom(3, 4)
  val isFrom35: Boolean = isFrom(3, 5)
  val isFrom41: Boolean = isFrom(4, 1)
  val isFrom42: Boolean = isFrom(4, 2)
  val isFrom43: Boolean = isFrom(4, 3)

  private def isFrom(first: Int, second: Int) = major > first || (major == first && minor >= second)
}
