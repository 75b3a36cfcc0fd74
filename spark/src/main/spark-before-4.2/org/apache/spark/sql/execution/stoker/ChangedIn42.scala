package org.apache.spark.sql.execution.stoker

import org.apache.spark.sql.connector.read.InputPartition
import org.apache.spark.sql.execution.datasources.v2.DataSourceRDDPartition
import org.apache.spark.sql.execution.{SampleExec, SparkPlan}

trait ChangedIn42 {
  def inputsOf(partition: DataSourceRDDPartition): Seq[InputPartition] = partition.inputPartitions

  def partitionOf(index: Int, input: InputPartition): DataSourceRDDPartition =
    new DataSourceRDDPartition(index, Seq(input))

  def seedOf(sample: SampleExec): Long = sample.seed

  def sampleOf(lower: Double, upper: Double, withReplacement: Boolean, seed: Long, child: SparkPlan): SampleExec =
    SampleExec(lower, upper, withReplacement, seed, child)
}
