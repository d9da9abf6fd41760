import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.apache.sqoop.Sqoop;

/** Runs a Sqoop command for each line of input, whose words are parted by tabs. One JVM for all is quicker. */
public class Imports {
  public static void main(String[] args) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      if (Sqoop.runTool(line.split("\t")) != 0) {
        System.err.println("failed: " + line);
        System.exit(1);
      }
    }
    System.exit(0);
  }
}
