import com.yahoo.labs.samoa.instances.Instance;
import moa.classifiers.Classifier;
import moa.core.Utils;
import moa.options.ClassOption;
import moa.streams.ArffFileStream;

/** MOA's test-then-train accuracy over a whole file, however long it takes. Arguments: ARFF file, learners. */
public class WholePass {
    public static void main(String[] arguments) throws Exception {
        for (int index = 1; index < arguments.length; index++) {
            ArffFileStream stream = new ArffFileStream(arguments[0], -1);
            stream.prepareForUse();
            Classifier model = (Classifier) ClassOption.cliStringToObject(arguments[index], Classifier.class, null);
            model.prepareForUse();
            model.setModelContext(stream.getHeader());
            double right = 0, rows = 0;
            for (; stream.hasMoreInstances(); rows++) {
                Instance row = stream.nextInstance().getData();
                if (Utils.maxIndex(model.getVotesForInstance(row)) == (int) row.classValue()) right++;
                model.trainOnInstance(row);
            }
            System.out.println("RESULT " + right / rows);
        }
    }
}
