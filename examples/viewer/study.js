// The open image and all that is computed from it. It has no widgets.

import Gio from 'gi://Gio';
import GObject from 'gi://GObject';
import Gtensor from 'gi://Gtensor?version=1.0';
import GtensorGtk from 'gi://GtensorGtk?version=1.0';

import * as gt from '../../bindings/gjs/gtensor.js';

const BINS = 256;
const LARGEST_SPLINE = 2 ** 26;
// Leaves room to subtract one value from another.
export const FAR = 1e300;
const CLIPPED_SHARE = 0.002;
const {READWRITE} = GObject.ParamFlags;

// Shows the pages of a stack, whose axes are (page, row, column), upright in the axial view.
const STACK_AFFINE = [[0, 0, 1, 0], [0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1]];

function number(name, initial = 0) {
    const most = Number.MAX_VALUE;
    return GObject.ParamSpec.double(name, null, null, READWRITE, -most, most, initial);
}

function text(name) {
    return GObject.ParamSpec.string(name, null, null, READWRITE, '');
}

function sum(numbers) {
    return numbers.reduce((a, b) => a + b, 0);
}

function placed(image, isAnatomical) {
    const isStack = image.spatialDims === 3 && !isAnatomical;
    return gt.image(image, {like: image, affine: isStack ? STACK_AFFINE : undefined});
}

export const Study = GObject.registerClass({
    Properties: {
        'threshold': number('threshold'),
        'show-threshold': GObject.ParamSpec.boolean('show-threshold', null, null, READWRITE, false),
        'marked': number('marked'),
        'overlay-name': text('overlay-name'),
        // What is going on in the background, and how far it is: negative if that is unknown.
        'activity': text('activity'),
        'progress': number('progress'),
    },
    Signals: {
        'opened': {},
        'measured': {},
        'failed': {param_types: [GObject.TYPE_STRING]},
    },
}, class Study extends GObject.Object {
    _init() {
        super._init();
        this.scene = new GtensorGtk.Scene({order: 3});
        this.image = null;
        this.device = 'cpu';
        this._labels = null;
        this._tasks = new Set();

        const guarded = update => () => {
            try {
                update();
            } catch (error) {
                this.emit('failed', error.message);
            }
        };
        this.scene.connect('failed', (_, message) => this.emit('failed', message));
        this._frameHandler = this.scene.connect('notify::frame', guarded(() => this._measure()));
        this.connect('notify::threshold', guarded(() => this._updateOverlay()));
        this.connect('notify::show-threshold', guarded(() => this._updateOverlay()));
    }

    set(properties) {
        Object.assign(this, properties);
    }

    /** Runs `work(controls)` as something that the user sees and can cancel. */
    async _run(activity, work) {
        const cancellable = new Gio.Cancellable();
        const task = {activity, cancellable};
        const onProgress = progress => this.set({progress});

        this._tasks.add(task);
        this.set({activity, progress: -1});
        try {
            await work({cancellable, onProgress});
        } finally {
            this._tasks.delete(task);
            this.activity = [...this._tasks].map(other => other.activity).pop() || '';
        }
    }

    cancel() {
        this._tasks.forEach(task => task.cancellable.cancel());
    }

    /** Resolves once the scene shows the order that was chosen. */
    settled() {
        return new Promise(resolve => {
            const check = () => !this.scene.busy && resolve();
            this.scene.connect('notify::busy', check);
            check();
        });
    }

    async _load(file, controls) {
        const loaded = await gt.loadImageAsync(file, controls);
        return loaded.toAsync(this.device, controls).finally(() => loaded.release());
    }

    /** Replaces the image, unless the scene refuses it. */
    _show(image) {
        GObject.signal_handler_block(this.scene, this._frameHandler);
        try {
            this.scene.set_image(image);
        } finally {
            GObject.signal_handler_unblock(this.scene, this._frameHandler);
        }
        this._dropImage();
        this.image = gt.keep(image);
    }

    _dropImage() {
        if (this.image)
            this.image.release();
        this.image = null;
    }

    open(file) {
        return this._run(`Opening ${file.get_basename()}`, async controls => {
            const loaded = await this._load(file, controls);
            try {
                const format = Gtensor.file_format_detect(file.get_path());
                const isAnatomical = format === Gtensor.FileFormat.NIFTI;
                gt.tidy(() => this._show(placed(loaded, isAnatomical)));
                this.set({file, isAnatomical});
            } finally {
                loaded.release();
            }

            this.showThreshold = false;
            this.closeOverlay();
            Object.assign(this.scene, {pitch: 0, roll: 0, yaw: 0});
            if (this._withSamples(samples => samples.size) > LARGEST_SPLINE)
                this._limitOrder();
            this._measure();
            this.threshold = (this.range[0] + this.range[1]) / 2;
            if (!this.isColour && !this.image.has_labels())
                this.clipWindow();
            this.emit('opened');
        });
    }

    openOverlay(file) {
        return this._run(`Opening ${file.get_basename()}`, async controls => {
            const loaded = await this._load(file, controls);
            try {
                gt.tidy(() => {
                    const labels = placed(loaded, this.isAnatomical);
                    this.scene.set_overlay(labels);
                    this._setLabels(gt.keep(labels), file.get_basename());
                });
            } finally {
                loaded.release();
            }
            this.showThreshold = false;
        });
    }

    closeOverlay() {
        this._setLabels(null, '');
    }

    _setLabels(labels, name) {
        if (this._labels)
            this._labels.release();
        this._labels = labels;
        this.overlayName = name;
        this._updateOverlay();
    }

    /** Moves the work to another device, and leaves the view as it is. */
    async moveTo(device) {
        const {image, scene} = this;
        this.device = device;
        if (!image)
            return;

        await this._run(`Moving to ${device}`, async controls => {
            const moved = await image.toAsync(device, controls);
            const {window, level, frame} = scene, cursor = scene.get_cursor();
            if (this.image !== image)
                return moved.release();

            this._show(moved);
            Object.assign(scene, {window, level, frame});
            scene.set_cursor(cursor);
            this._measure();
        });
    }

    _withSamples(use) {
        const samples = this.scene.dup_samples();
        try {
            return gt.tidy(() => use(samples));
        } finally {
            samples.release();
        }
    }

    _measure() {
        this._withSamples(samples => {
            this.isColour = samples.rank > this.image.spatialDims;
            const values = this.isColour ? samples.slice(-1, 0, 3) : samples;
            this.range = gt.finiteRange(values).map(end => Math.min(Math.max(end, -FAR), FAR));

            // Integers get a bin each if there are few, so that no bin stays empty by design.
            const [low, high] = this.range;
            const isDiscrete = !values.dtype.startsWith('float') && high - low < 4 * BINS;
            const range = isDiscrete || low === high ? [low - 0.5, high + 0.5] : this.range;
            const counts = gt.histogram(values, {bins: isDiscrete ? high - low + 1 : BINS, range});
            this.histogram = {range, counts: counts.toArray().map(Number)};

            // What the histogram missed is NaN or infinite, and allows no spline.
            if (sum(this.histogram.counts) < values.size)
                this._limitOrder();
        });
        this._updateOverlay();
        this.emit('measured');
    }

    _limitOrder() {
        this.scene.order = Math.min(this.scene.order, 1);
    }

    setWindow(low, high) {
        Object.assign(this.scene, {window: high - low, level: (low + high) / 2});
    }

    /** Leaves the rarest values at both ends out of the window. */
    clipWindow() {
        const {range: [start, end], counts} = this.histogram;
        const width = (end - start) / counts.length;
        const allowed = CLIPPED_SHARE * sum(counts.slice(1));
        const skipped = bins => {
            let total = 0;
            return bins.findIndex(count => (total += count) > allowed) * width;
        };
        const low = this.range[0] + skipped(counts);
        const high = this.range[1] - skipped([...counts].reverse());
        this.setWindow(...low < high ? [low, high] : this.range);
    }

    /** A pixel of a colour picture is marked if its red, green or blue is above the threshold. */
    _mask(samples) {
        const channels = this.isColour ? [0, 1, 2].map(c => samples.select(-1, c)) : [samples];
        return channels
            .map(channel => gt.compare(channel, '>', this.threshold))
            .reduce((mask, other) => gt.or(mask, other));
    }

    _updateOverlay() {
        if (!this.image)
            return;
        if (!this.showThreshold)
            return this.scene.set_overlay(this._labels);

        this._withSamples(samples => {
            const mask = this._mask(samples);
            this.scene.set_overlay(gt.image(mask, {like: this.image}));
            this.marked = gt.countNonzero(mask);
        });
    }

    /** Saves the image at a new spacing, with the scene's order and rotation. */
    export(file, spacing) {
        return this._run(`Exporting ${file.get_basename()}`, async controls => {
            // A name that cannot be saved is refused before the work.
            Gtensor.file_format_for_name(file.get_path());

            const {order, pitch, roll, yaw} = this.scene;
            const image = gt.image(this.image, {like: this.image}), made = [image];
            const transform = this.scene.get_rotation();
            const resample = async (source, grid) => {
                made.unshift(await source.resampleAsync({...grid, order, ...controls}));
                return made[0];
            };
            try {
                const like = await resample(image, {spacing});
                // Only resampling to a spacing smooths what shrinks.
                const shrinks = spacing > Math.min(...image.spacing);
                if (pitch || roll || yaw)
                    await resample(shrinks ? like : image, {like, transform});
                this.progress = -1;
                await made[0].saveAsync(file, controls);
            } finally {
                made.forEach(each => each.release());
            }
        });
    }

    close() {
        this.cancel();
        this._dropImage();
        this.closeOverlay();
        GObject.signal_handler_block(this.scene, this._frameHandler);
        this.scene.set_image(null);
    }
});
