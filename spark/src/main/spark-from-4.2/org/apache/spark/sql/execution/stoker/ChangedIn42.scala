package org.apache.spark.sql.execution.stoker

import org.apache.spark.sql.connector.read.InputPartition
import org.apache.spark.sql.execution.datasources.v2.DataSourceRDDPartition
import org.apache.spark.sql.execution.{SampleExec, SparkPlan}

trait ChangedIn42 {
  def inputsOf(partition: DataSourceRDDPartition): Seq[InputPartition] = partition.inputPartition.toSeq

  def partitionOf(index: Int, input: InputPartition): DataSourceRDDPartition =
    new DataSourceRDDPartition(index, Some(input))

  def seedOf(sample: SampleExec): Long = sample.resolvedSeed

  def sampleOf(lower: Double, upper: Double, withReplacement: Boolean, seed: Long, child: SparkPlan): SampleExec =
    SampleExec(lower, upper, withReplacement, Some(seed), child)
}
