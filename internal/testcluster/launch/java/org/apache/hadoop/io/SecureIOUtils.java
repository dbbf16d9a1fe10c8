package org.apache.hadoop.io;

import java.io.File;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Stands in for Hadoop's class, which under Kerberos needs the native library to check who owns a
 * job's local files. Here one user runs every job.
 */
public class SecureIOUtils {
  public static FSDataInputStream openFSDataInputStream(File file, String owner, String group) throws IOException {
    return FileSystem.getLocal(new Configuration(false)).getRaw().open(new Path(file.getAbsolutePath()));
  }
}
