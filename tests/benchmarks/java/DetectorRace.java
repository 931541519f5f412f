import java.nio.file.Files;
import java.nio.file.Path;
import moa.classifiers.core.driftdetection.ChangeDetector;
import moa.options.AbstractOptionHandler;
import moa.options.ClassOption;

/**
 * Runs one of MOA's detectors over sequences of errors, and prints its best time in seconds.
 *
 * <p>Arguments: a file with a byte per error, the length of each sequence in it, and the detector.
 * The file's bytes are replaced by signals: 0 stable, 1 warning, 2 drift.
 */
public class DetectorRace {
    public static void main(String[] arguments) throws Exception {
        byte[] errors = Files.readAllBytes(Path.of(arguments[0])), signals = new byte[errors.length];
        int length = Integer.parseInt(arguments[1]);
        long best = Long.MAX_VALUE;
        for (int repeat = 0; repeat < 12; repeat++) {
            long spent = 0;
            for (int start = 0; start < errors.length; start += length) {
                Object made = ClassOption.cliStringToObject(arguments[2], ChangeDetector.class, null);
                ((AbstractOptionHandler) made).prepareForUse();
                long started = System.nanoTime();
                scan((ChangeDetector) made, errors, signals, start, start + length);
                spent += System.nanoTime() - started;
            }
            best = Math.min(best, spent);
        }
        Files.write(Path.of(arguments[0]), signals);
        System.out.println("RESULT " + best / 1e9);
    }

    static void scan(ChangeDetector detector, byte[] errors, byte[] signals, int start, int stop) {
        for (int row = start; row < stop; row++) {
            detector.input(errors[row]);
            signals[row] = (byte) (detector.getChange() ? 2 : detector.getWarningZone() ? 1 : 0);
        }
    }
}
