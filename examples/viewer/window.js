// The window: three linked views, the sidebar, and the actions that work on them.

import Gdk from 'gi://Gdk?version=4.0';
import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import GObject from 'gi://GObject';
import GtensorGtk from 'gi://GtensorGtk?version=1.0';
import Gtk from 'gi://Gtk?version=4.0';

import {describeImage, describePoint} from './format.js';
import {Sidebar} from './sidebar.js';
import {Study} from './study.js';

const TITLE = 'Volume Viewer';
const PULSE_MS = 100;
const VIEW_TOGGLES = {crosshair: 'show-cursor', radiological: 'mirrored'};
const SHORTCUTS = {
    'open': '<Control>o',
    'open-overlay': '<Control><Shift>o',
    'export': '<Control>e',
    'cancel': 'Escape',
    'auto': '<Control>l',
    'full': '<Control><Shift>l',
    'threshold': '<Control>t',
    'reset': '<Control>r',
    'crosshair': '<Control>h',
    'radiological': '<Control>m',
    'previous-frame': '<Control>Page_Down',
    'next-frame': '<Control>Page_Up',
    'close': '<Control>w',
};

const folder = Gio.File.new_for_uri(import.meta.url).get_parent();

export const ViewerWindow = GObject.registerClass({
    GTypeName: 'ViewerWindow',
    Template: folder.get_child('window.ui').get_uri(),
    Children: ['message', 'readout', 'progress', 'spacing'],
    InternalChildren: ['heading', 'details', 'banner', 'pages', 'planes', 'controls', 'task',
        'activity', 'exportButton'],
}, class ViewerWindow extends Gtk.ApplicationWindow {
    _init(properties) {
        super._init(properties);
        this.study = new Study();
        this.sidebar = this._controls.child = new Sidebar(this.study, e => this.showError(e));

        const style = new Gtk.CssProvider();
        style.load_from_file(folder.get_child('style.css'));
        Gtk.StyleContext.add_provider_for_display(
            this.get_display(), style, Gtk.STYLE_PROVIDER_PRIORITY_APPLICATION);

        this._addViews();
        this._addActions();
        this._acceptDrops();
        this._banner.connect('response', () => this._banner.hide());
        this.study.connect('opened', () => this._onOpened());
        this.study.connect('failed', (_, message) => this.showError(new Error(message)));
        this.study.connect('notify::activity', () => this._showActivity());
        this.study.scene.connect('changed', () => this._updateReadout());
        this.connect('close-request', () => this.study.close());
    }

    _addViews() {
        const {AXIAL, CORONAL, SAGITTAL} = GtensorGtk.Plane;
        const cells = [[AXIAL, 0, 0, 2, 2], [CORONAL, 2, 0, 1, 1], [SAGITTAL, 2, 1, 1, 1]];

        this.views = cells.map(([plane, ...cell]) => {
            const view = new GtensorGtk.SliceView({scene: this.study.scene, plane});
            view.connect('pointer-moved', () => this._updateReadout());
            this._planes.attach(view, ...cell);
            return view;
        });
    }

    _addActions() {
        const {study} = this, {scene} = study;
        const stepFrame = by => {
            scene.frame = Math.min(Math.max(scene.frame + by, 0), scene.nFrames - 1);
        };
        const always = {
            'open': () => this._choose('Open an Image', file => study.open(file)),
            'cancel': () => study.activity ? study.cancel() : this._banner.hide(),
            'close': () => this.close(),
        };
        const withImage = {
            'open-overlay': () => this._choose('Open an Overlay', file => study.openOverlay(file)),
            'close-overlay': () => {
                study.showThreshold = false;
                study.closeOverlay();
            },
            'export': () => this._exportButton.popup(),
            'save': () => this._chooseExport(),
            'auto': () => study.clipWindow(),
            'full': () => study.setWindow(...study.range),
            'threshold': () => study.showThreshold = !study.showThreshold,
            'reset': () => this._resetViews(),
            'previous-frame': () => stepFrame(-1),
            'next-frame': () => stepFrame(1),
        };

        for (const [name, activate] of Object.entries({...always, ...withImage})) {
            const action = new Gio.SimpleAction({name, enabled: name in always});
            action.connect('activate', activate);
            study.connect('opened', () => action.enabled = true);
            this.add_action(action);
        }
        const [first, ...others] = this.views;
        for (const [name, property] of Object.entries(VIEW_TOGGLES)) {
            this.add_action(Gio.PropertyAction.new(name, first, property));
            others.forEach(view => first.bind_property(property, view, property, 0));
        }
        for (const [name, shortcut] of Object.entries(SHORTCUTS))
            this.application.set_accels_for_action(`win.${name}`, [shortcut]);
    }

    _acceptDrops() {
        this.dropTarget = Gtk.DropTarget.new(Gio.File, Gdk.DragAction.COPY);
        this.dropTarget.connect('drop', (_, file) => {
            this.attempt(() => this.study.open(file));
            return true;
        });
        this.add_controller(this.dropTarget);
    }

    showError(error) {
        if (error instanceof Gio.IOErrorEnum && error.code === Gio.IOErrorEnum.CANCELLED)
            return;
        this.message.label = error.message;
        this._banner.show();
    }

    /** Runs background work and shows how it fails. The application waits for it to end. */
    attempt(work) {
        const {application} = this;
        this._banner.hide();
        application.hold();
        return work().catch(error => this.showError(error)).finally(() => application.release());
    }

    _choose(title, use, action = Gtk.FileChooserAction.OPEN) {
        // GTK keeps no reference to a native dialog.
        this.chooser = new Gtk.FileChooserNative({title, action, transientFor: this, modal: true});
        if (this.study.file)
            this.chooser.set_current_folder(this.study.file.get_parent());
        this.chooser.connect('response', (chooser, response) => {
            if (response === Gtk.ResponseType.ACCEPT)
                this.attempt(() => use(chooser.get_file()));
        });
        this.chooser.show();
    }

    _chooseExport() {
        const {study} = this;
        this._exportButton.popdown();
        this.spacing.update();
        const save = file => study.export(file, this.spacing.value);
        this._choose('Export the Resampled Image', save, Gtk.FileChooserAction.SAVE);
        this.chooser.set_current_name(study.file.get_basename().replace(/\.|$/, '-resampled$&'));
    }

    _resetViews() {
        Object.assign(this.study.scene, {pitch: 0, roll: 0, yaw: 0});
        this.views.forEach(view => Object.assign(view, {zoom: 1, panX: 0, panY: 0}));
    }

    _onOpened() {
        const {file, image, isAnatomical} = this.study;
        const isVolume = image.spatialDims === 3;

        this.title = `${file.get_basename()} – ${TITLE}`;
        this._heading.label = file.get_basename();
        this._details.label = describeImage(this.study);
        this._details.show();
        this.spacing.value = Math.min(...image.spacing);
        this._exportButton.sensitive = true;

        this._resetViews();
        this.views[0].showCursor = isVolume;
        this.views.forEach((view, i) => {
            view.showLabels = isAnatomical;
            view.visible = isVolume || i === 0;
        });
        this._pages.visibleChildName = 'image';
        this.views[0].grab_focus();
        this._updateReadout();
    }

    /** Describes what is under the pointer, or else at the cursor. */
    _updateReadout() {
        const points = this.views.map(view => view.get_pointer());
        points.push(this.study.scene.get_cursor());
        this.readout.label = points.map(at => describePoint(this.study, at)).find(Boolean) || '';
    }

    _showActivity() {
        const {study} = this;
        this._activity.label = study.activity;
        this._task.visible = Boolean(study.activity);
        if (!study.activity || this._pulse)
            return;

        this._pulse = GLib.timeout_add(GLib.PRIORITY_DEFAULT, PULSE_MS, () => {
            if (!study.activity)
                this._pulse = 0;
            else if (study.progress < 0)
                this.progress.pulse();
            else
                this.progress.fraction = study.progress;
            return Boolean(study.activity);
        });
    }
});
