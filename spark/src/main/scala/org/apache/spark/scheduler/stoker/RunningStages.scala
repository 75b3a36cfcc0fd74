package org.apache.spark.scheduler.stoker

import org.apache.spark.SparkContext
import org.apache.spark.scheduler.StageInfo

object RunningStages {

  /** Only on the scheduler's own thread. */
  def of(context: SparkContext): List[StageInfo] = context.dagScheduler.runningStages.toList.map(_.latestInfo)
}
