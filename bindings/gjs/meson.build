gjs_dir = get_option('datadir') / 'gtensor-1' / 'gjs'
install_data('gtensor.js', install_dir: gjs_dir)
install_subdir('gtensor', install_dir: gjs_dir)
