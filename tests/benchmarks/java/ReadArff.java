import moa.streams.ArffFileStream;

/** Reads an ARFF file with MOA's reader several times, and prints its best rows per second. */
public class ReadArff {
    public static void main(String[] arguments) {
        double best = 0;
        for (int repeat = 0; repeat < 3; repeat++) {
            long started = System.nanoTime(), rows = 0;
            ArffFileStream stream = new ArffFileStream(arguments[0], -1);
            for (; stream.hasMoreInstances(); rows++) {
                stream.nextInstance();
            }
            best = Math.max(best, rows * 1e9 / (System.nanoTime() - started));
        }
        System.out.println("RESULT " + best);
    }
}
