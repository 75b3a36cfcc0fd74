package org.stoker.tests;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.RESTCatalogProperties.SnapshotMode;
import org.apache.iceberg.rest.RESTSerializers;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.shaded.com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import org.apache.iceberg.shaded.com.fasterxml.jackson.annotation.PropertyAccessor;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.PropertyNamingStrategies;

/** Iceberg's own handlers of the REST calls that make, load and change a table. Prints its port. */
public final class RestServer {
  private final ObjectMapper json = new ObjectMapper();
  private final HadoopCatalog catalog;

  private RestServer(String warehouse) {
    catalog = new HadoopCatalog(new Configuration(), warehouse);
    json.setVisibility(PropertyAccessor.FIELD, Visibility.ANY);
    json.setPropertyNamingStrategy(new PropertyNamingStrategies.KebabCaseStrategy());
    RESTSerializers.registerAll(json);
  }

  public static void main(String[] arguments) throws IOException {
    HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", new RestServer(arguments[0])::serve);
    server.start();
    System.out.println(server.getAddress().getPort());
  }

  private void serve(HttpExchange call) throws IOException {
    Object answer;
    try {
      answer = answer(call, call.getRequestURI().getPath().split("/"));
    } catch (NoSuchTableException missing) {
      answer = ErrorResponse.builder().responseCode(404).withType("NoSuchTableException").withMessage("none").build();
    }
    call.sendResponseHeaders(answer instanceof ErrorResponse ? 404 : 200, 0);
    json.writeValue(call.getResponseBody(), answer);
  }

  // The paths are /v1/config and /v1/namespaces/NAME/tables, perhaps with /NAME.
  private Object answer(HttpExchange call, String[] path) throws IOException {
    if (path.length == 3)
      return ConfigResponse.builder().build();
    Namespace database = Namespace.of(path[3]);
    if (path.length == 5) {
      CreateTableRequest request = json.readValue(call.getRequestBody(), CreateTableRequest.class);
      return request.stageCreate() ? CatalogHandlers.stageTableCreate(catalog, database, request)
                                   : CatalogHandlers.createTable(catalog, database, request);
    }
    TableIdentifier table = TableIdentifier.of(database, path[5]);
    return call.getRequestMethod().equals("POST")
        ? CatalogHandlers.updateTable(catalog, table, json.readValue(call.getRequestBody(), UpdateTableRequest.class))
        : CatalogHandlers.loadTable(catalog, table, SnapshotMode.ALL);
  }
}
