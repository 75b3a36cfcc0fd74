package org.apache.spark.sql.execution.stoker.dialect

import java.io.InputStream
import java.util.{ArrayList, HashMap, List => JavaList, Locale}

import scala.collection.JavaConverters._

import com.fasterxml.jackson.databind.ObjectMapper
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileUtil, Path}
import org.apache.hadoop.hive.metastore.api._
import org.apache.spark.sql.catalyst.catalog.CatalogTypes.TablePartitionSpec
import org.apache.spark.sql.catalyst.catalog.{
  CatalogStorageFormat,
  CatalogTable,
  CatalogTableType,
  ExternalCatalogUtils
}
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.execution.stoker.dialect.SqlText.{literal, quoted}
import org.apache.spark.sql.internal.HiveSerDe
import org.apache.spark.sql.types.StructType
import org.apache.spark.util.Utils
import org.apache.thrift.protocol.TJSONProtocol
import org.apache.thrift.{TDeserializer, TSerializer}
import org.stoker.access.Privilege

/** The folder of EXPORT and IMPORT, in Hive's format: `_metadata`, and the files in `data` or by partition. */
private final class Dump(steps: Steps, location: String) {
  import Dump._

  private val catalog = steps.session.sessionState.catalog
  private val hadoop = steps.session.sessionState.newHadoopConf()
  private val files = new Path(location).getFileSystem(hadoop)
  private val root = files.makeQualified(new Path(location))
  private val metadataFile = new Path(root, "_metadata")
  private val json = new ObjectMapper

  def write(name: String, specText: Option[String]): Unit = {
    val table = steps.table(name, Privilege.Select)
    // Which needs the right to every column.
    steps.analyze(s"SELECT * FROM $name")
    steps.requirePath(Privilege.Insert, root.toString)
    if (files.exists(root) && files.listStatus(root).nonEmpty) throw new DialectError(s"$root is not empty")
    val columns = table.partitionColumnNames
    val partitions =
      if (columns.isEmpty && specText.isEmpty) Nil
      else catalog.listPartitions(table.identifier, specText.map(steps.partitionSpec))
    if (specText.nonEmpty && partitions.isEmpty) throw new DialectError(s"$name has no partition (${specText.get})")
    if (columns.isEmpty) copyFiles(new Path(table.location), folderOf(Map.empty, Nil), hadoop)
    partitions.foreach(partition => copyFiles(new Path(partition.location), folderOf(partition.spec, columns), hadoop))
    val serializer = new TSerializer(new TJSONProtocol.Factory)
    val described = partitions.map { partition =>
      val storage = descriptorOf(table, partition.storage)
      serializer.toString(
        new Partition(
          columns.map(partition.spec).asJava,
          table.database,
          table.identifier.table,
          0,
          0,
          storage,
          new HashMap))
    }
    val metadata = Map[String, AnyRef](
      "version" -> "0.2",
      "table" -> serializer.toString(hiveTableOf(table)),
      "partitions" -> described.asJava)
    // Last, so that an export which has failed cannot be imported.
    Utils.tryWithResource(files.create(metadataFile))(_.write(json.writeValueAsBytes(metadata.asJava)))
  }

  def restore(written: Option[String], specText: Option[String], isExternal: Boolean, target: Option[String]): Unit = {
    steps.requirePath(Privilege.Select, root.toString)
    if (!files.exists(metadataFile)) throw new DialectError(s"$root is not an export: it has no _metadata")
    val metadata = Utils.tryWithResource(files.open(metadataFile))(stream => json.readTree(stream: InputStream))
    val (exported, deserializer) = (new Table, new TDeserializer(new TJSONProtocol.Factory))
    deserializer.deserialize(exported, metadata.path("table").asText, "UTF-8")
    val columns = exported.getPartitionKeys.asScala.map(_.getName).toList
    val wanted = specText.fold(Map.empty[String, String])(steps.partitionSpec)
    val partitions = metadata
      .path("partitions")
      .asScala
      .toList
      .map { text =>
        val partition = new Partition
        deserializer.deserialize(partition, text.asText, "UTF-8")
        columns.zip(partition.getValues.asScala).toMap -> partition.getSd
      }
      .filter { case (spec, _) => wanted.toSet.subsetOf(spec.toSet) }
    if (wanted.nonEmpty && partitions.isEmpty) throw new DialectError(s"The export has no partition (${specText.get})")
    val name = written.getOrElse(quoted(exported.getTableName))
    // An external table without a location stays where the export is.
    val staysInPlace = isExternal && target.isEmpty
    if (!catalog.tableExists(steps.identifier(name))) {
      val place = target.orElse(
        Some(if (columns.isEmpty) folderOf(Map.empty, Nil) else root).filter(_ => staysInPlace).map(_.toString))
      steps.run(definitionOf(exported, name, place))
    }
    val table = steps.table(name, Privilege.Insert)
    checkFit(table, exported, partitions.map(_._1), partitions.map(_._2), staysInPlace)
    if (columns.isEmpty && !staysInPlace) copyFiles(folderOf(Map.empty, Nil), new Path(table.location), hadoop)
    for ((spec, _) <- partitions) {
      val place = if (staysInPlace) s"LOCATION ${literal(folderOf(spec, columns).toString)}" else ""
      steps.run(s"ALTER TABLE $name ADD ${Partitions.clause(spec)} $place")
      if (!staysInPlace)
        copyFiles(folderOf(spec, columns), new Path(catalog.getPartition(table.identifier, spec).location), hadoop)
    }
    steps.session.catalog.refreshTable(table.identifier.quotedString)
  }

  private def checkFit(
      table: CatalogTable,
      exported: Table,
      specs: Seq[TablePartitionSpec],
      stored: Seq[StorageDescriptor],
      staysInPlace: Boolean): Unit = {
    def refuse(reason: String) = throw new DialectError(s"${table.qualifiedName} $reason")
    def layout(some: Table) = (some.getSd.getCols.asScala ++ some.getPartitionKeys.asScala).map(column =>
      (column.getName.toLowerCase(Locale.ROOT), column.getType))
    def format(storage: StorageDescriptor) =
      (storage.getSerdeInfo.getSerializationLib, storage.getSerdeInfo.getParameters.get("field.delim"))
    val own = hiveTableOf(table)
    if (layout(own) != layout(exported)) refuse("has other columns than the export")
    if ((exported.getSd +: stored).exists(format(_) != format(own.getSd)))
      refuse("has another format than the export, or than one of its partitions")
    if (table.partitionColumnNames.nonEmpty) {
      specs
        .find(spec => catalog.listPartitions(table.identifier, Some(spec)).nonEmpty)
        .foreach(spec => refuse(s"has ${Partitions.clause(spec)} already"))
    } else if (staysInPlace) {
      if (new Path(table.location) != folderOf(Map.empty, Nil)) refuse("exists already")
    } else if (dataFiles(new Path(table.location), hadoop).nonEmpty) refuse("has data already")
  }

  private def folderOf(spec: TablePartitionSpec, columns: Seq[String]) =
    if (columns.isEmpty) new Path(root, "data") else ExternalCatalogUtils.generatePartitionPath(spec, columns, root)
}

private object Dump {
  def copyFiles(source: Path, target: Path, hadoop: Configuration): Unit = {
    val (from, to) = (source.getFileSystem(hadoop), target.getFileSystem(hadoop))
    to.mkdirs(target)
    dataFiles(source, hadoop).foreach(file =>
      FileUtil.copy(from, file, to, new Path(target, file.getName), false, false, hadoop))
  }

  private def dataFiles(folder: Path, hadoop: Configuration): Seq[Path] = {
    val files = folder.getFileSystem(hadoop)
    if (files.exists(folder)) files.listStatus(folder).toSeq.map(_.getPath).filterNot(_.getName.matches("[._].*"))
    else Nil
  }

  private def fieldsOf(schema: StructType) =
    CharVarcharUtils
      .getRawSchema(schema)
      .map(field => new FieldSchema(field.name, field.dataType.catalogString, field.getComment().orNull))
      .asJava

  private def hiveTableOf(table: CatalogTable): Table = {
    val kind = if (table.tableType == CatalogTableType.EXTERNAL) "EXTERNAL_TABLE" else "MANAGED_TABLE"
    val provider = table.provider.filter(_ != "hive").map(Provider -> _)
    val properties =
      new HashMap[String, String]((table.properties ++ table.comment.map("comment" -> _) ++ provider).asJava)
    new Table(
      table.identifier.table,
      table.database,
      table.owner,
      0,
      0,
      0,
      descriptorOf(table, table.storage),
      fieldsOf(table.partitionSchema),
      properties,
      null,
      null,
      kind)
  }

  /** Spark's buckets are not Hive's, so none are declared. */
  private def descriptorOf(table: CatalogTable, storage: CatalogStorageFormat): StorageDescriptor = {
    val known = table.provider.flatMap(HiveSerDe.sourceToSerDe)
    val serde = new SerDeInfo(
      null,
      known.fold(storage.serde)(_.serde).orNull,
      (table.storage.properties ++ storage.properties - "path").asJava)
    val (input, output) =
      (known.fold(storage.inputFormat)(_.inputFormat), known.fold(storage.outputFormat)(_.outputFormat))
    new StorageDescriptor(
      fieldsOf(table.dataSchema),
      storage.locationUri.map(_.toString).orNull,
      input.orNull,
      output.orNull,
      false,
      -1,
      serde,
      new ArrayList,
      new ArrayList,
      new HashMap)
  }

  private def definitionOf(table: Table, name: String, location: Option[String]): String = {
    def listed(items: Iterable[String]) = items.mkString("(", ", ", ")")
    def columns(fields: JavaList[FieldSchema]) = listed(fields.asScala.map { field =>
      val dataType = CatalystSqlParser.parseDataType(field.getType).sql
      s"${quoted(field.getName)} $dataType ${Option(field.getComment).fold("")("COMMENT " + literal(_))}"
    })
    def pairs(keyword: String, values: Iterable[(String, String)]) =
      if (values.isEmpty) ""
      else keyword + listed(values.map { case (key, value) => s"${literal(key)} = ${literal(value)}" })
    val (storage, properties) = (table.getSd, table.getParameters.asScala)
    val options = storage.getSerdeInfo.getParameters.asScala.filter(_._1 != "path")
    val format = properties
      .get(Provider)
      .fold(
        s"ROW FORMAT SERDE ${literal(storage.getSerdeInfo.getSerializationLib)} " +
          pairs("WITH SERDEPROPERTIES", options) +
          s" STORED AS INPUTFORMAT ${literal(storage.getInputFormat)} OUTPUTFORMAT ${literal(storage.getOutputFormat)}"
      )(provider => s"USING ${quoted(provider)} ${pairs("OPTIONS", options)}")
    Seq(
      s"CREATE TABLE $name ${columns(storage.getCols)} $format",
      if (table.getPartitionKeys.isEmpty) "" else s"PARTITIONED BY ${columns(table.getPartitionKeys)}",
      properties.get("comment").fold("")("COMMENT " + literal(_)),
      location.fold("")("LOCATION " + literal(_)),
      pairs("TBLPROPERTIES", properties.filterNot(_._1.matches(NotCarriedOver)))
    ).mkString(" ")
  }

  private val Provider = "stoker.provider"
  private val NotCarriedOver =
    "stoker.provider|comment|EXTERNAL|spark\\..*|transient_.*|last_modified_.*|" +
      "COLUMN_STATS_ACCURATE|num(Files|Rows)|(rawData|total)Size"
}
