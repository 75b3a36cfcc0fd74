import java.util.List;
import org.stoker.access.Authorizer;
import org.stoker.access.Privilege;
import org.stoker.access.Resource;

public class NoSalaries implements Authorizer {
  @Override
  public boolean allows(String user, List<String> groups, Privilege privilege, Resource resource) {
    return !(resource instanceof Resource.Named named && named.column().contains("salary"));
  }
}
