package org.apache.spark.sql.execution.stoker.planner

import java.lang.reflect.{InvocationHandler, Proxy}

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeReference, AttributeSet}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, UnaryNode, V2WriteCommand}
import org.apache.spark.sql.connector.write._
import org.apache.spark.sql.execution.datasources.v2.V2ExistingTableWriteExec
import org.apache.spark.sql.execution.stoker.iceberg.write.IcebergWrite
import org.apache.spark.sql.execution.stoker.lake.{Hidden, Iceberg}
import org.apache.spark.sql.execution.stoker.nodes.{CommitTableFilesExec, TableWrite, WriteTableFilesExec}
import org.apache.spark.sql.execution.stoker.substrait.Shape
import org.apache.spark.sql.execution.stoker.{Delegation, Settings}
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy}
import org.apache.spark.sql.types.BinaryType
import org.apache.spark.util.Utils

/** It is in the logical plan, since adaptive execution plans that again after each stage. */
private case class WriteTableFiles(write: TableWrite, output: Seq[Attribute], child: LogicalPlan) extends UnaryNode {
  override def producedAttributes: AttributeSet = outputSet
  @transient override lazy val references: AttributeSet = child.outputSet
  override protected def withNewChildInternal(newChild: LogicalPlan): LogicalPlan = copy(child = newChild)
}

/** Splits a write to Iceberg in two: the engine writes the files in the query's last stage, and Iceberg commits them. */
object PlanTableWrites extends SparkStrategy {
  override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
    case WriteTableFiles(write, output, child) => Seq(WriteTableFilesExec(write, output, planLater(child)))
    case command: V2WriteCommand if writesIceberg(command) && StokerExtensions.isOn(command.conf) =>
      OtherStrategies.plan(command, this).map {
        case node: V2ExistingTableWriteExec => split(node, command.query)
        case other => other
      }
    case _ => Nil
  }

  private def writesIceberg(command: V2WriteCommand) = Shape.fieldsOf(command).get("write").exists {
    case Some(write: Write) => Iceberg.owns(write)
    case _ => false
  }

  private def split(node: V2ExistingTableWriteExec, query: LogicalPlan): SparkPlan = {
    lazy val write = new IcebergWrite(node.write, Shape.fieldsOf(node).get("projections"))
    val obstacle = (Iceberg.Name :: OptionalOperator.WriteNames)
      .find(Settings.disabled(query.conf).contains)
      .map(name => s"${Settings.Disable} names $name")
      .orElse(Iceberg.obstacleToWriting(node.write))
      .orElse(Hidden.unlessMissing(write.obstacle(query.output)))
    obstacle.foreach(node.setTagValue(Support.Obstacle, _))
    if (obstacle.nonEmpty) node
    else {
      val files = WriteTableFiles(write, Seq(AttributeReference("message", BinaryType)()), query)
      CommitTableFilesExec(node.nodeName, planLater(files), node.refreshCache, relaying(node.write))
    }
  }

  private def relaying(write: Write): Write = replacing(classOf[Write], write, "toBatch") { _ =>
    val batch = write.toBatch
    replacing(classOf[BatchWrite], batch, "createBatchWriterFactory") { arguments =>
      new Relays(batch.createBatchWriterFactory(arguments.head.asInstanceOf[PhysicalWriteInfo]))
    }
  }

  // The other methods differ between Spark's versions.
  private def replacing[T <: AnyRef](interface: Class[T], target: T, name: String)(body: Array[AnyRef] => AnyRef): T = {
    val handler: InvocationHandler = (proxy, method, arguments) =>
      method.getName match {
        case `name` => body(arguments)
        case "equals" => Boolean.box(arguments.head eq proxy.asInstanceOf[AnyRef])
        case _ => Delegation.call(target, method, arguments)
      }
    interface.cast(Proxy.newProxyInstance(getClass.getClassLoader, Array(interface), handler))
  }
}

/** Their one row is the message. For a query of no partitions, Spark runs one on no rows. */
private final class Relays(own: DataWriterFactory) extends DataWriterFactory {
  override def createWriter(partition: Int, task: Long): DataWriter[InternalRow] = new DataWriter[InternalRow] {
    private var message: Option[WriterCommitMessage] = None

    override def write(row: InternalRow): Unit =
      message = Some(Utils.deserialize[WriterCommitMessage](row.getBinary(0), Utils.getContextOrSparkClassLoader))

    override def commit(): WriterCommitMessage =
      message.getOrElse(Utils.tryWithResource(own.createWriter(partition, task))(_.commit()))

    override def abort(): Unit = ()
    override def close(): Unit = ()
  }
}
