import { isMainThread } from 'node:worker_threads';

// The program is one file, so the generator's threads start here too.
await (isMainThread ? import('./program.ts').then(({ runProgram }) => runProgram()) : import('../generator/worker.ts'));
