/** Operators are built independently of each other, so other threads can take some of them. */
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Gathered } from './gather.ts';

export type Job = Pick<Gathered, 'input' | 'recipe' | 'key'>;

/** What each thread is given. `next` is shared, and counts the jobs that are taken. */
export type Queue = { readonly jobs: readonly Job[]; readonly next: Int32Array; readonly cacheDir: string };

/** With less to do, a thread does not make up for its start. */
const BYTES_PER_THREAD = 2 * 1024 * 1024;
const MOST_THREADS = 4;

const bytesOf = ({ input }: Job): number => input.manifests.reduce((sum, { bytes }) => sum + bytes.length, 0);

export function* claimed({ jobs, next }: Queue): Generator<Job> {
  for (let job; (job = jobs[Atomics.add(next, 0, 1)]);) yield job;
}

/**
 * Works through `jobs` on this thread and on others of `program`, which leave their results in the cache. What fails
 * there is simply not in the cache, so the caller meets every failure itself.
 */
export async function shareOut(
  jobs: readonly Job[],
  { program, cacheDir }: { readonly program: URL; readonly cacheDir: string },
  build: (job: Job) => void,
): Promise<void> {
  const worthwhile = Math.floor(jobs.reduce((sum, job) => sum + bytesOf(job), 0) / BYTES_PER_THREAD);
  const threads = Math.min(worthwhile, jobs.length, availableParallelism(), MOST_THREADS);
  if (threads < 2) return;
  const queue: Queue = {
    // The largest first, so that all threads end together.
    jobs: jobs.map(({ input, recipe, key }) => ({ input, recipe, key })).toSorted((a, b) => bytesOf(b) - bytesOf(a)),
    next: new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)),
    cacheDir,
  };
  const workers = Array.from({ length: threads - 1 }, () => new Worker(program, { workerData: queue }));
  const ends = workers.map((worker) => once(worker, 'exit'));
  for (const job of claimed(queue)) build(job);
  await Promise.allSettled(ends);
}
