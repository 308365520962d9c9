// Where links into other namespaces lead. gi-docgen's pages read this variable.
/* eslint-disable no-unused-vars, no-var */
var baseURLs = [
    ['GLib', 'https://docs.gtk.org/glib/'],
    ['GObject', 'https://docs.gtk.org/gobject/'],
    ['Gio', 'https://docs.gtk.org/gio/'],
    ['Gdk', 'https://docs.gtk.org/gdk4/'],
    ['Gtk', 'https://docs.gtk.org/gtk4/'],
    ['Gtensor', '../Gtensor-1.0/'],
];
