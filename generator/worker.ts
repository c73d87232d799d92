import { workerData } from 'node:worker_threads';
import { tryToBuild } from './operators.ts';
import { claimed, type Queue } from './threads.ts';

const queue = workerData as Queue;
for (const job of claimed(queue)) tryToBuild(job, queue.cacheDir);
