// gtensor for GJS: import * as gt from '.../gtensor.js'. docs/gjs.md is the manual.

import Gtensor from 'gi://Gtensor?version=1.0';

export const {CoordinateMap, Image, PointCloud, Spline, Tensor, Voxels} = Gtensor;

export {devices, liveBytes, setNumThreads} from './gtensor/library.js';
export {keep, tidy} from './gtensor/memory.js';
export {tensor, zeros} from './gtensor/convert.js';
export * from './gtensor/compare.js';
export * from './gtensor/coordinates.js';
export * from './gtensor/files.js';
export * from './gtensor/indexing.js';
export * from './gtensor/resample.js';
import './gtensor/tensor.js';
