// What is used of rp2350js. It is installed in the working folder, and its files are never changed.

import { pathToFileURL } from 'node:url';

const load = (file) => import(pathToFileURL(`node_modules/rp2350js/dist/esm/${file}`));

export const { BasePeripheral, CortexM33Core, RP2040, RP2350, conditionPassed } = await load('index.js');
export const { SimulationClock } = await load('clock/simulation-clock.js');
export const { advanceItState } = await load('cortex-m33/execute-thumb16.js');
