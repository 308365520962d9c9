// Numbers and images in words.

export function formatNumber(value, digits = 5) {
    const isWhole = typeof value !== 'number' || Number.isInteger(value) && Math.abs(value) < 1e15;
    return String(isWhole ? value : Number(value.toPrecision(digits)));
}

export function describeImage({image, isAnatomical}) {
    const parts = [image.shape.join(' × '), image.tensor.dtype];
    if (isAnatomical) {
        parts.push(`${image.spacing.map(length => formatNumber(length, 3)).join(' × ')} mm`);
        parts.push(image.orientation);
    }
    return parts.join('  ·  ');
}

function formatSample(tensor) {
    const values = [tensor.toArray()].flat();
    tensor.release();
    return values.map(value => formatNumber(value)).join(', ');
}

/** The voxel at a point with what it holds, or null outside the image. */
export function describePoint({scene, isAnatomical, overlayName, showThreshold}, point) {
    const voxel = point ? scene.find_voxel(point) : [];
    if (voxel.length === 0)
        return null;

    const parts = [`${voxel.length === 3 ? 'Voxel' : 'Pixel'} ${voxel.join(', ')}`];
    if (isAnatomical)
        parts.push(`${point.map(coordinate => coordinate.toFixed(1)).join(', ')} mm`);
    parts.push(`Value ${formatSample(scene.read_value(point))}`);

    const label = overlayName && !showThreshold && scene.read_label(point);
    if (label)
        parts.push(`Label ${formatSample(label)}`);
    return parts.join('     ');
}

export function describeMarked({image, isAnatomical, marked}) {
    const isVolume = image.spatialDims === 3;
    const count = `${marked.toLocaleString('en')} ${isVolume ? 'voxels' : 'pixels'}`;
    const millilitres = image.spacing.reduce((a, b) => a * b, marked / 1000);
    return isAnatomical && isVolume ? `${count}, ${formatNumber(millilitres, 4)} mL` : count;
}
