package org.apache.spark.sql.execution.stoker.runtime

import org.apache.spark.rdd.RDD
import org.apache.spark.{NarrowDependency, Partition, TaskContext}

/** From `start` on, each of a parent's partitions stands `repeats` times in a row, and all of that `cycles` times. */
final case class PartitionMapping(partitions: Int, start: Int, repeats: Int, cycles: Int) {
  def parentOf(partition: Int, parents: Int): Option[Int] =
    Some(partition - start)
      .filter(offset => offset >= 0 && offset < parents.toLong * repeats * cycles)
      .map(_ / repeats % parents)
}

private final class RenumberedPartition(val index: Int, val parent: Option[Partition]) extends Partition

private final class Renumbering(parent: RDD[AnyRef], mapping: PartitionMapping) extends NarrowDependency(parent) {
  override def getParents(partition: Int): Seq[Int] = mapping.parentOf(partition, rdd.getNumPartitions).toList
}

/** An input of a union or a cartesian product, with the partitions of that. Those that are not its own are empty. */
final class RenumberedRDD(@transient private val source: RDD[AnyRef], mapping: PartitionMapping)
    extends RDD[AnyRef](source.context, Seq(new Renumbering(source, mapping))) {

  override protected def getPartitions: Array[Partition] = {
    val parents = firstParent[AnyRef].partitions
    Array.tabulate(mapping.partitions) { index =>
      new RenumberedPartition(index, mapping.parentOf(index, parents.length).map(parents))
    }
  }

  override protected def getPreferredLocations(split: Partition): Seq[String] =
    parentOf(split).toList.flatMap(firstParent[AnyRef].preferredLocations)

  override def compute(split: Partition, task: TaskContext): Iterator[AnyRef] =
    parentOf(split).iterator.flatMap(firstParent[AnyRef].iterator(_, task))

  private def parentOf(split: Partition) = split.asInstanceOf[RenumberedPartition].parent
}
