package org.apache.spark.sql.execution.stoker.lake

import java.lang.reflect.{InvocationHandler, Method, Proxy}

import scala.collection.JavaConverters._

import org.apache.commons.lang3.ClassUtils
import org.apache.spark.sql.catalyst.planning.PhysicalOperation
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.connector.read.{Batch, InputPartition, PartitionReaderFactory, Scan}
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation
import org.apache.spark.sql.execution.stoker.planner.{OtherStrategies, StokerExtensions}
import org.apache.spark.sql.execution.stoker.{Delegation, Settings}
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy}

/**
 * Spark asks a scan for its partitions whenever it copies the node or plans the query again, which adaptive execution
 * does after each stage. Each time, Iceberg broadcasts the table. This has the scan remember its answer.
 */
object PlanScansOnce extends SparkStrategy {
  private val Remembering = TreeNodeTag[Scan]("stoker.rememberingScan")

  override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
    case PhysicalOperation(_, _, relation: DataSourceV2ScanRelation) if applies(relation) =>
      val scan = relation.getTagValue(Remembering).getOrElse(remembering(relation.scan))
      relation.setTagValue(Remembering, scan)
      OtherStrategies.plan(plan.transformUp { case leaf if leaf eq relation => relation.copy(scan = scan) }, this)
    case _ => Nil
  }

  /** Iceberg's own, if the scan stands for one. */
  def unwrapped(scan: Scan): Scan =
    Option(scan).filter(own => Proxy.isProxyClass(own.getClass)).map(Proxy.getInvocationHandler).fold(scan) {
      case handler: Handler => handler.scan
      case _ => scan
    }

  private def applies(relation: DataSourceV2ScanRelation) =
    Iceberg.owns(relation.scan) && StokerExtensions.isOn(relation.conf) &&
      !Settings.disabled(relation.conf).contains(Iceberg.Name)

  private def remembering(scan: Scan): Scan = {
    val interfaces = ClassUtils.getAllInterfaces(scan.getClass).asScala.toArray
    Proxy.newProxyInstance(scan.getClass.getClassLoader, interfaces, new Handler(scan)).asInstanceOf[Scan]
  }

  private final class Handler(val scan: Scan) extends InvocationHandler {
    private var batch: Option[Batch] = None

    override def invoke(proxy: AnyRef, method: Method, arguments: Array[AnyRef]): AnyRef = synchronized {
      if (method.getName == "filter") batch = None
      (method.getName, Option(arguments).flatMap(_.headOption)) match {
        case ("toBatch", _) =>
          batch = batch.orElse(Some(PlannedBatch(scan.toBatch)))
          batch.get
        case ("equals", Some(other: Scan)) => Boolean.box((unwrapped(other) ne other) && scan == unwrapped(other))
        case _ => Delegation.call(scan, method, arguments)
      }
    }
  }

  private final case class PlannedBatch(batch: Batch) extends Batch {
    override lazy val planInputPartitions: Array[InputPartition] = batch.planInputPartitions()
    override def createReaderFactory(): PartitionReaderFactory = batch.createReaderFactory()
  }
}
