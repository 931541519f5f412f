import com.yahoo.labs.samoa.instances.Instance;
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
        while (stream.hasMoreInstances()) rows.add(stream.nextInstance().getData());
        double budget = Double.parseDouble(arguments[1]);
        for (int index = 2; index < arguments.length; index++) race(stream, rows, arguments[index], budget);
    }

    static void race(ArffFileStream stream, List<Instance> rows, String name, double budget) throws Exception {
        boolean numeric = rows.get(0).classAttribute().isNumeric();
        double best = Double.MAX_VALUE, spent = 0, score = 0;
        // A pass that uses up the budget by itself has warmed the JVM in its first moments.
        do {
            Classifier model = (Classifier) ClassOption.cliStringToObject(name, Classifier.class, null);
            model.prepareForUse();
            model.setModelContext(stream.getHeader());
            score = 0;
            long started = System.nanoTime();
            for (Instance row : rows) {
                double[] votes = model.getVotesForInstance(row);
                if (numeric) score += Math.abs((votes.length > 0 ? votes[0] : 0) - row.classValue());
                else if (Utils.maxIndex(votes) == (int) row.classValue()) score++;
                model.trainOnInstance(row);
            }
            double seconds = (System.nanoTime() - started) / 1e9;
            best = Math.min(best, seconds);
            spent += seconds;
        } while (spent < budget);
        System.out.println("RESULT " + rows.size() / best + " " + score / rows.size());
    }
}
