import GLib from 'gi://GLib';
import Gtensor from 'gi://Gtensor';

import {expect, expectError} from './plain.js';

const folder = GLib.dir_make_tmp('gtensor-XXXXXX');
const paths = ['größe.nii.gz', 'a.npy', 'a.ply'].map(name => `${folder}/${name}`);
const [imagePath, arrayPath, cloudPath] = paths;
const values = [1, 2, 3, 4, 5, 6];
const matrix = [0, -2, 0, 10, 3, 0, 0, -4, 0, 0, 0.5, 7, 0, 0, 0, 1];

try {
    const volume = Gtensor.Tensor.new_from_values(values, [1, 2, 3]);
    const affine = Gtensor.Tensor.new_from_values(matrix, [4, 4]);
    // GJS 1.74 leaks a dictionary that it packs itself.
    const metadata = GLib.Variant.parse(null, '{"intent_code": <1002>}', null, null);
    Gtensor.Image.new(volume, 0, affine, metadata).save(imagePath);

    const image = Gtensor.Image.load(imagePath, Gtensor.LoadFlags.DEFAULT);
    expect(image.get_tensor().to_values(), values);
    expect(image.get_affine().to_values(), matrix);
    expect(image.get_spacing(), [3, 2, 0.5]);
    expect(image.has_labels(), true);

    const header = Gtensor.Image.load(imagePath, Gtensor.LoadFlags.HEADER_ONLY);
    expect(header.get_tensor().get_shape(), [1, 2, 3]);
    expectError(() => header.save(imagePath), Gtensor.Error.VALUE);

    volume.save(arrayPath);
    expect(Gtensor.Tensor.load(arrayPath, Gtensor.LoadFlags.MMAP).to_values(), values);

    const cloud = Gtensor.PointCloud.new(volume.reshape([2, 3]));
    cloud.set_attribute('weight', Gtensor.Tensor.new_from_values([7, 8], [2]));
    cloud.save(cloudPath);
    const loaded = Gtensor.PointCloud.load(cloudPath, Gtensor.LoadFlags.DEFAULT);
    expect(loaded.get_points().to_values(), values);
    expect(loaded.get_attribute_names(), ['weight']);
    expect(loaded.get_attribute('weight').to_values(), [7, 8]);

    expectError(
        () => Gtensor.Image.load(cloudPath, Gtensor.LoadFlags.DEFAULT), Gtensor.Error.FORMAT);

    expect(new Gtensor.Image().get_tensor().get_shape(), [0, 0]);
    expect(new Gtensor.PointCloud().get_attribute_names(), []);
} finally {
    paths.forEach(path => GLib.unlink(path));
    GLib.rmdir(folder);
}
