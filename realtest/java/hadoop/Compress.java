import java.io.FileOutputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/** Compresses FILE with each of Hadoop's codecs that needs no native library. */
public class Compress {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    // Small buffers give a small file many blocks.
    conf.setInt("io.compression.codec.snappy.buffersize", 4096);
    conf.setInt("io.compression.codec.lz4.buffersize", 4096);
    byte[] text = Files.readAllBytes(Path.of(args[0]));
    for (String name : new String[] {"snappy", "lz4", "deflate", "bzip2", "gzip"}) {
      CompressionCodec codec = new CompressionCodecFactory(conf).getCodecByName(name);
      try (OutputStream out = codec.createOutputStream(new FileOutputStream(args[0] + codec.getDefaultExtension()))) {
        // Small writes make blocks of one chunk; a write larger than the buffer makes a block of several.
        int half = text.length / 2;
        for (int at = 0; at < half; at += 100) {
          out.write(text, at, Math.min(100, half - at));
        }
        out.write(text, half, text.length - half);
      }
    }
  }
}
