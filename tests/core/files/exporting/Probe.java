import ij.ImagePlus;
import ij.io.Opener;
import ij.measure.Calibration;
import ij.process.ImageProcessor;
import java.util.Arrays;

/** Opens each file as ImageJ does, and prints one line of what it then holds. */
public class Probe {
    public static void main(String[] paths) {
        for (String path : paths) {
            ImagePlus image = new Opener().openImage(path);
            Calibration scale = image.getCalibration();
            double[] means = new double[image.getStackSize()];
            for (int page = 0; page < means.length; page++) {
                ImageProcessor plane = image.getStack().getProcessor(page + 1);
                for (int at = 0; at < plane.getPixelCount(); at++) {
                    means[page] += scale.getCValue(plane.getf(at)) / plane.getPixelCount();
                }
            }
            double[] steps = {scale.pixelWidth, scale.pixelHeight, scale.pixelDepth};
            System.out.println(
                "{\"bits\": " + image.getBitDepth()
                + ", \"sizes\": " + Arrays.toString(image.getDimensions())
                + ", \"steps\": " + Arrays.toString(steps)
                + ", \"unit\": \"" + scale.getUnit()
                + "\", \"interval\": " + scale.frameInterval
                + ", \"means\": " + Arrays.toString(means) + "}");
        }
    }
}
