import java.nio.file.Files;
import java.nio.file.Path;
import moa.classifiers.core.driftdetection.ChangeDetector;
import moa.options.AbstractOptionHandler;
import moa.options.ClassOption;

/**
 * Runs MOA's detectors over errors, as a black box.
 *
 * <p>Arguments: a file with a byte per error, the length of each sequence in it, the number of
 * repeats, and detectors. For each detector it prints the best time in seconds, and writes a byte
 * per error to FILE.INDEX: 0 stable, 1 warning, 2 drift.
 */
public class MoaDetectors {
    public static void main(String[] arguments) throws Exception {
        byte[] errors = Files.readAllBytes(Path.of(arguments[0]));
        int length = Integer.parseInt(arguments[1]), repeats = Integer.parseInt(arguments[2]);
        for (int index = 3; index < arguments.length; index++) {
            byte[] signals = new byte[errors.length];
            long best = Long.MAX_VALUE;
            for (int repeat = 0; repeat < repeats; repeat++) {
                long spent = 0;
                for (int start = 0; start < errors.length; start += length) {
                    Object made = ClassOption.cliStringToObject(arguments[index], ChangeDetector.class, null);
                    ((AbstractOptionHandler) made).prepareForUse();
                    long started = System.nanoTime();
                    scan((ChangeDetector) made, errors, signals, start, start + length);
                    spent += System.nanoTime() - started;
                }
                best = Math.min(best, spent);
            }
            Files.write(Path.of(arguments[0] + "." + (index - 3)), signals);
            System.out.println(best / 1e9);
        }
    }

    static void scan(ChangeDetector detector, byte[] errors, byte[] signals, int start, int stop) {
        for (int row = start; row < stop; row++) {
            detector.input(errors[row]);
            signals[row] = (byte) (detector.getChange() ? 2 : detector.getWarningZone() ? 1 : 0);
        }
    }
}
