"""Stretches the contrast of the brighter tissue in an MRI, on a GPU if there is one."""

import argparse

import gtensor as gt

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("input", help="an 8-bit MRI, such as /usr/share/mricron/templates/ch2.nii.gz")
parser.add_argument("output")
parser.add_argument("--threshold", type=float, default=90)
parser.add_argument("--device", default=gt.devices()[-1])
options = parser.parse_args()

image = gt.load_image(options.input)
volume = image.tensor.to(options.device)

# The mask and the voxels stay on the device.
bright = volume > options.threshold
voxels = volume[bright]
low, high = gt.min_max(voxels)
volume[bright] = gt.window(voxels, low, high)

gt.Image(volume, like=image).save(options.output)
print(f"Stretched {len(voxels)} voxels from {low}..{high} to 0..255 on {volume.device}")
