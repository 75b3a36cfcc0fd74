package org.apache.spark.sql.execution.stoker.moves

import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.stoker.nodes._
import org.apache.spark.sql.execution.window.Partial

/** Lets the limit on ranks that comes before a shuffle decide for itself whether to sort. */
object PartialGroupLimits {
  def apply(plan: SparkPlan): SparkPlan = plan.transformUp { case exchange: StokerExchangeExec =>
    exchange.mapChildren {
      case spark @ StokerWindowGroupLimitExec(partition, order, rank, limit, Partial, sort: StokerSortExec)
          if sort.order.size == partition.size + order.size && sort.order.forall(_.deterministic) =>
        val own = StokerPartialGroupLimitExec(partition, order, rank, limit, sort.child)
        own.copyTagsFrom(spark)
        own
      case other => other
    }
  }
}
