import com.yahoo.labs.samoa.instances.Instance;
import java.lang.management.ManagementFactory;
import moa.options.ClassOption;
import moa.options.OptionHandler;
import moa.streams.InstanceStream;

/** For each generator, prints its best rows per second of CPU time, and then the share of each class. */
public class GeneratorRace {
    public static void main(String[] arguments) throws Exception {
        int rows = Integer.parseInt(arguments[0]), rounds = Integer.parseInt(arguments[1]);
        var clock = ManagementFactory.getThreadMXBean();
        for (int index = 2; index < arguments.length; index++) {
            var stream = (InstanceStream) ClassOption.cliStringToObject(
                "generators." + arguments[index], InstanceStream.class, null);
            ((OptionHandler) stream).prepareForUse();
            long[] counts = new long[stream.getHeader().numClasses()];
            long best = Long.MAX_VALUE;
            for (int round = 0; round < rounds; round++) {
                long started = clock.getCurrentThreadCpuTime();
                for (int row = 0; row < rows; row++) {
                    Instance instance = stream.nextInstance().getData();
                    counts[(int) instance.classValue()]++;
                }
                best = Math.min(best, clock.getCurrentThreadCpuTime() - started);
            }
            var line = new StringBuilder("RESULT ").append(Math.round(rows * 1e9 / best));
            for (long count : counts) line.append(' ').append((double) count / rows / rounds);
            System.out.println(line);
        }
    }
}
