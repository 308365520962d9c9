// Resamples an image to a new spacing with cubic splines: resample IN OUT SPACING

int main (string[] args) {
    double spacing = 0;
    if (args.length != 4 || !double.try_parse (args[3], out spacing)) {
        printerr ("Usage: %s IN OUT SPACING\n", args[0]);
        return 2;
    }

    try {
        var image = new Gtensor.Image.load (args[1], Gtensor.LoadFlags.DEFAULT);
        var resampler = new Gtensor.Resampler () { order = 3 };
        var result = resampler.resample_to_spacing (image, { spacing });
        result.save (args[2]);
        print ("Wrote %s samples to %s\n", result.get_tensor ().get_size ().to_string (), args[2]);
    } catch (Error error) {
        printerr ("%s\n", error.message);
        return 1;
    }
    return 0;
}
