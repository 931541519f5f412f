import com.yahoo.labs.samoa.instances.Instance;
import com.yahoo.labs.samoa.instances.InstancesHeader;
import java.util.ArrayList;
import java.util.List;
import moa.classifiers.Classifier;
import moa.core.Utils;
import moa.options.ClassOption;
import moa.streams.ArffFileStream;

/** Times MOA's predict-then-learn loop on rows in memory. Arguments: ARFF file, seconds, learners. */
public class LearnerRace {
    public static void main(String[] arguments) throws Exception {
        ArffFileStream stream = new ArffFileStream(arguments[0], -1);
        stream.prepareForUse();
        List<Instance> rows = new ArrayList<>();
        InstancesHeader header = stream.getHeader();
        while (stream.hasMoreInstances()) {
            Instance row = stream.nextInstance().getData();
            row.setDataset(header); // The reader gives each row a copy, which would fill the cache.
            rows.add(row);
        }
        double budget = Double.parseDouble(arguments[1]);
        for (int index = 2; index < arguments.length; index++) race(stream, rows, arguments[index], budget);
    }

    static void race(ArffFileStream stream, List<Instance> rows, String name, double budget) throws Exception {
        boolean numeric = rows.get(0).classAttribute().isNumeric();
        double best = 0, spent = 0, score = 0;
        int done;
        // A pass that uses up the budget by itself has warmed the JVM in its first moments. One that
        // takes three times as long is cut short, which flatters MOA: its models are still small.
        do {
            Classifier model = (Classifier) ClassOption.cliStringToObject(name, Classifier.class, null);
            model.prepareForUse();
            model.setModelContext(stream.getHeader());
            score = done = 0;
            long started = System.nanoTime();
            for (Instance row : rows) {
                double[] votes = model.getVotesForInstance(row);
                if (numeric) score += Math.abs((votes.length > 0 ? votes[0] : 0) - row.classValue());
                else if (Utils.maxIndex(votes) == (int) row.classValue()) score++;
                model.trainOnInstance(row);
                if (++done % 256 == 0 && System.nanoTime() - started > 3e9 * budget) break;
            }
            double seconds = (System.nanoTime() - started) / 1e9;
            best = Math.max(best, done / seconds);
            spent += seconds;
        } while (spent < budget);
        System.out.println("RESULT " + best + " " + (done < rows.size() ? Double.NaN : score / done));
    }
}
