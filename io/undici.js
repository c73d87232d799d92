// The package's own index adds fetch, WebSocket, mocks and caches, which every start of the program would have to
// parse, and it sets the global dispatcher of a program that imports bindata.
import api from 'undici/lib/api/index.js';
import Dispatcher from 'undici/lib/dispatcher/dispatcher.js';

Object.assign(/** @type {{ prototype: object }} */ (Dispatcher).prototype, api);

export { default as buildConnector } from 'undici/lib/core/connect.js';
export { default as Pool } from 'undici/lib/dispatcher/pool.js';
