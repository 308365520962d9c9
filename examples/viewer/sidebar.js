// The controls beside the views.

import GObject from 'gi://GObject';
import Gtk from 'gi://Gtk?version=4.0';
import Pango from 'gi://Pango';

import * as gt from '../../bindings/gjs/gtensor.js';
import {describeMarked} from './format.js';
import {Histogram} from './histogram.js';
import {FAR} from './study.js';

const BOTH_WAYS = GObject.BindingFlags.BIDIRECTIONAL | GObject.BindingFlags.SYNC_CREATE;
const COLORMAPS = ['Gray', 'Hot', 'Ice', 'Spectrum'];
const ORDERS = ['Nearest', 'Linear', 'Quadratic', 'Cubic', 'Order 4', 'Order 5', 'Order 6',
    'Order 7'];

function adjustmentOf(object, property, lower, upper, stepIncrement) {
    const adjustment = new Gtk.Adjustment({lower, upper, stepIncrement});
    object.bind_property(property, adjustment, 'value', BOTH_WAYS);
    return adjustment;
}

function slider(adjustment, digits) {
    return new Gtk.Scale({adjustment, digits, drawValue: true, valuePos: Gtk.PositionType.RIGHT});
}

function choice(names, object, property) {
    const dropDown = Gtk.DropDown.new_from_strings(names);
    dropDown.selected = object[property];
    dropDown.connect('notify::selected', () => object[property] = dropDown.selected);
    object.connect(`notify::${property}`, () => dropDown.selected = object[property]);
    return dropDown;
}

function button(label, actionName) {
    return new Gtk.Button({label, actionName, cssClasses: ['flat', 'small']});
}

export const Sidebar = GObject.registerClass(class Sidebar extends Gtk.Grid {
    _init(study, showError) {
        super._init({columnSpacing: 10, rowSpacing: 4, hexpand: false, cssClasses: ['controls']});
        this._study = study;
        this._rows = 0;

        this._addContrast();
        this._addOverlay();
        this._addRotation();
        this._addSampling(showError);
        study.connect('measured', () => this._fitValues());
        study.connect('opened', () => this._fitImage());
    }

    _addWide(widget) {
        this.attach(widget, 0, this._rows++, 2, 1);
    }

    _addHeading(label, ...extras) {
        const box = new Gtk.Box({marginTop: this._rows ? 10 : 0});
        box.append(new Gtk.Label({label, xalign: 0, hexpand: true, cssClasses: ['heading']}));
        extras.forEach(extra => box.append(extra));
        this._addWide(box);
    }

    _addRow(label, widget) {
        const name = new Gtk.Label({label, xalign: 0, useUnderline: true, mnemonicWidget: widget});
        widget.hexpand = true;
        widget.bind_property('visible', name, 'visible', GObject.BindingFlags.SYNC_CREATE);
        this.attach(name, 0, this._rows, 1, 1);
        this.attach(widget, 1, this._rows++, 1, 1);
        return widget;
    }

    _addContrast() {
        const {scene} = this._study;
        const spin = property => new Gtk.SpinButton({
            adjustment: adjustmentOf(scene, property, -FAR, FAR, 1),
            widthChars: 8,
        });

        this._addHeading('Contrast', button('Auto', 'win.auto'), button('Full', 'win.full'));
        this._addWide(this.histogram = new Histogram(this._study));
        this._window = this._addRow('_Window', spin('window'));
        this._level = this._addRow('_Level', spin('level'));
        this._colormap = this._addRow('_Colours', choice(COLORMAPS, scene, 'colormap'));
        this._frame = this._addRow('_Frame', slider(new Gtk.Adjustment({stepIncrement: 1}), 0));
        this._frame.connect('value-changed', () => {
            if (scene.frame !== Math.round(this._frame.get_value()))
                scene.frame = Math.round(this._frame.get_value());
        });
        scene.connect('notify::frame', () => this._frame.set_value(scene.frame));
    }

    _addOverlay() {
        const study = this._study;
        const toggle = new Gtk.Switch({halign: Gtk.Align.START});
        study.bind_property('show-threshold', toggle, 'active', BOTH_WAYS);

        this._addHeading('Overlay', button('Open…', 'win.open-overlay'),
            button('Clear', 'win.close-overlay'));
        this._addRow('_Threshold', toggle);
        this._above = this._addRow('_Above', slider(new Gtk.Adjustment(), 0));
        this._above.connect('change-value', (_, __, value) => {
            const [low, high] = study.range;
            const threshold = Math.min(Math.max(value, low), high);
            study.set({threshold: Number(threshold.toFixed(this._above.digits))});
            study.showThreshold = true;
            return true;
        });
        study.connect('notify::threshold', () => this._above.set_value(study.threshold));
        const opacity = adjustmentOf(study.scene, 'overlay-opacity', 0, 1, 0.05);
        this._addRow('O_pacity', slider(opacity, 2));

        this.summary = new Gtk.Label({xalign: 0, ellipsize: Pango.EllipsizeMode.MIDDLE});
        this._addRow('Showing', this.summary);
        study.connect('notify', () => {
            const isMarking = study.showThreshold && study.image;
            this.summary.label = isMarking ? describeMarked(study) : study.overlayName || 'Nothing';
        });
    }

    _addRotation() {
        const addAngle = (label, property) =>
            this._addRow(label, slider(adjustmentOf(this._study.scene, property, -180, 180, 1), 0));

        this._addHeading('Rotation', button('Reset', 'win.reset'));
        this._tilts = [addAngle('P_itch', 'pitch'), addAngle('_Roll', 'roll')];
        addAngle('_Yaw', 'yaw');
    }

    _addSampling(showError) {
        const study = this._study, devices = gt.devices();
        const spinner = new Gtk.Spinner();
        study.scene.bind_property('busy', spinner, 'spinning', GObject.BindingFlags.SYNC_CREATE);

        this._addHeading('Sampling', spinner);
        this._addRow('_Order', choice(ORDERS, study.scene, 'order'));
        this.devices = this._addRow('_Device', Gtk.DropDown.new_from_strings(devices));
        this.devices.connect('notify::selected', () => {
            const device = devices[this.devices.selected], before = study.device;
            if (device === before)
                return;
            study.moveTo(device).catch(error => {
                study.device = before;
                this.devices.selected = devices.indexOf(before);
                showError(error);
            });
        });
    }

    /** Gives the controls of values a range and precision that suit the data. */
    _fitValues() {
        const {range: [low, high], threshold} = this._study;
        const isFloat = this._study.image.tensor.dtype.startsWith('float');
        const fine = 10 ** Math.floor(Math.log10((high - low || 1) / 100));
        const step = isFloat ? fine : Math.max(fine, 1);
        const digits = Math.min(Math.max(Math.round(-Math.log10(step)), 0), 19);

        for (const spin of [this._window, this._level]) {
            spin.digits = digits + 1;
            spin.set_increments(step, 10 * step);
        }
        this._above.digits = digits;
        this._above.adjustment.configure(threshold, low, high, step, 10 * step, 0);
    }

    _fitImage() {
        const {scene, image, isColour} = this._study;
        this._frame.adjustment.configure(0, 0, scene.nFrames - 1, 1, 10, 0);
        this._frame.visible = scene.nFrames > 1;
        this._colormap.visible = !isColour;
        this._tilts.forEach(tilt => tilt.visible = image.spatialDims === 3);
    }
});
