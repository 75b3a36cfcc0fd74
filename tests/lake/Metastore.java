package org.stoker.tests;

import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.spark.sql.execution.stoker.gateway.CatalogServer;

/** Hive's metastore, with the tables for the locks that Iceberg takes. Its settings are system properties. */
public final class Metastore {
  private Metastore() {}

  public static void main(String[] arguments) throws Exception {
    TxnDbUtil.prepDb(new HiveConf());
    CatalogServer.main(arguments);
  }
}
