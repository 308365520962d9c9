// The histogram, on which the ends of the window can be dragged.

import GObject from 'gi://GObject';
import Gtk from 'gi://Gtk?version=4.0';

const GRIP = 10;

export const Histogram = GObject.registerClass(class Histogram extends Gtk.DrawingArea {
    _init(study) {
        super._init({contentHeight: 96, tooltipText: 'Drag the window or its ends'});
        this._study = study;
        this.set_draw_func((_, cr, width, height) => {
            if (study.image)
                this._draw(cr, width, height);
            cr.$dispose();
        });
        study.connect('measured', () => this.queue_draw());
        study.scene.connect('changed', () => this.queue_draw());

        const drag = new Gtk.GestureDrag();
        drag.connect('drag-begin', (_, x) => this._grab(x));
        drag.connect('drag-update', (_, offset) => this._move(offset));
        this.add_controller(drag);
    }

    get _ends() {
        const {window, level} = this._study.scene;
        return [level - window / 2, level + window / 2];
    }

    get _valuePerPixel() {
        const [start, end] = this._study.histogram.range;
        return (end - start) / this.get_width();
    }

    _positionOf(value) {
        const x = (value - this._study.histogram.range[0]) / this._valuePerPixel;
        return Math.min(Math.max(x, 1), this.get_width() - 1);
    }

    /** Takes hold of the end that is near, or else of both. */
    _grab(x) {
        const ends = this._ends;
        const distances = ends.map(end => Math.abs(this._positionOf(end) - x));
        const nearest = distances[0] < distances[1] ? 0 : 1;
        this._held = {ends, moves: i => distances[nearest] > GRIP || i === nearest};
    }

    _move(offset) {
        const {ends, moves} = this._held, shift = offset * this._valuePerPixel;
        this._study.setWindow(...ends.map((end, i) => moves(i) ? end + shift : end));
    }

    _draw(cr, width, height) {
        const {counts} = this._study.histogram;
        const [left, right] = this._ends.map(end => this._positionOf(end));
        const fill = (x, extent, ...colour) => {
            cr.setSourceRGBA(...colour);
            cr.rectangle(x, 0, extent, height);
            cr.fill();
        };

        fill(0, width, 0, 0, 0, 0.5);
        fill(left, right - left, 0.35, 0.75, 1, 0.15);

        // The background's bin is far taller than all others, so it may go over the top.
        const [tallest, second] = [...counts].sort((a, b) => b - a);
        const scale = 0.95 * height / Math.sqrt(second || tallest || 1);
        cr.setSourceRGB(0.72, 0.74, 0.78);
        counts.forEach((count, bin) => cr.rectangle(
            bin * width / counts.length, height, width / counts.length, -scale * Math.sqrt(count)));
        cr.fill();

        [left, right].forEach(x => fill(x - 1, 2, 0.35, 0.75, 1, 1));
        if (this._study.showThreshold)
            fill(this._positionOf(this._study.threshold) - 1, 2, 1, 0.3, 0.15, 1);
    }
});
